package witness

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/witness/client"
)

const (
	plainText = "text/plain; charset=utf-8"
	// ioTimeout keeps a client that stalls from holding on to a request.
	ioTimeout = 15 * time.Second
)

// Handler returns the witness's HTTP interface. Its root is both the submission
// prefix and the monitoring prefix.
func (w *Witness) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /add-checkpoint", w.serveAdd)
	mux.HandleFunc("GET /{id}/checkpoint", w.serveLatest)
	mux.HandleFunc("GET /{$}", func(rw http.ResponseWriter, _ *http.Request) {
		reply(rw, http.StatusOK, plainText, fmt.Appendf(nil, "This is a witness: https://c2sp.org/tlog-witness\n\n%s\n", w.Key()))
	})
	return mux
}

func (w *Witness) serveAdd(rw http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(rw).SetReadDeadline(time.Now().Add(ioTimeout)) // if rw has deadlines
	body, err := io.ReadAll(http.MaxBytesReader(rw, r.Body, client.MaxRequest))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		http.Error(rw, fmt.Sprint("the request is ", &text.TooLargeError{Limit: client.MaxRequest}), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(rw, "the request was cut short", http.StatusBadRequest)
		return
	}
	_, cosignature, err := w.AddCheckpoint(body)
	if conflict, ok := errors.AsType[*client.ConflictError](err); ok {
		reply(rw, http.StatusConflict, client.SizeType, fmt.Appendf(nil, "%d\n", conflict.Size))
	} else if err != nil {
		w.refuse(rw, err)
	} else {
		reply(rw, http.StatusOK, plainText, cosignature)
	}
}

func (w *Witness) serveLatest(rw http.ResponseWriter, r *http.Request) {
	rw.Header().Set("Cache-Control", "no-cache")
	switch checkpoint, err := w.latest(r.PathValue("id")); {
	case err != nil:
		w.refuse(rw, err)
	case checkpoint == nil:
		http.Error(rw, "this witness has never cosigned that log", http.StatusNotFound)
	default:
		reply(rw, http.StatusOK, plainText, checkpoint)
	}
}

func (w *Witness) refuse(rw http.ResponseWriter, err error) {
	status, message := http.StatusServiceUnavailable, err.Error()
	switch {
	case errors.Is(err, ErrMalformed):
		status = http.StatusBadRequest
	case errors.Is(err, ErrSignature):
		status = http.StatusForbidden
	case errors.Is(err, ErrUnknownLog):
		status = http.StatusNotFound
	case errors.Is(err, ErrInconsistent):
		status = http.StatusUnprocessableEntity
	default:
		// The cause may name local files, so only the operator sees it.
		w.logger.Error("cannot cosign", "err", err)
		message = "the witness cannot cosign now"
	}
	http.Error(rw, message, status)
}

func reply(rw http.ResponseWriter, status int, contentType string, body []byte) {
	_ = http.NewResponseController(rw).SetWriteDeadline(time.Now().Add(ioTimeout)) // if rw has deadlines
	rw.Header().Set("Content-Type", contentType)
	rw.WriteHeader(status)
	_, _ = rw.Write(body) // a client that has left needs no answer
}
