package log

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/gatelog/gatelog/log/tile"
)

const forever = "max-age=31536000, immutable"

// Handler serves /checkpoint and /tile/... as tlog-tiles specifies. Hashes are
// public. Entry bundles are too if allowEntries is nil; otherwise it decides on
// each request for one, and shared caches are told not to keep them.
func (l *Log) Handler(allowEntries func(*http.Request) bool) http.Handler {
	return &handler{l, allowEntries}
}

type handler struct {
	log          *Log
	allowEntries func(*http.Request) bool
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch path := strings.TrimPrefix(r.URL.Path, "/"); {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		problem(w, http.StatusMethodNotAllowed, "the log is read-only here")
	case path == tile.CheckpointPath:
		h.serveCheckpoint(w)
	default:
		h.serveTile(w, r, path)
	}
}

func (h *handler) serveCheckpoint(w http.ResponseWriter) {
	signed, err := h.log.Checkpoint()
	if err != nil {
		readProblem(w, err)
		return
	}
	respond(w, http.StatusOK, "text/plain; charset=utf-8", "no-cache", signed.Note)
}

func (h *handler) serveTile(w http.ResponseWriter, r *http.Request, path string) {
	t, err := tile.ParsePath(path)
	if err != nil {
		problem(w, http.StatusNotFound, err.Error())
		return
	}
	cache := "public, " + forever
	if t.Level == tile.Entries && h.allowEntries != nil {
		if !h.allowEntries(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			problem(w, http.StatusUnauthorized, "this log's entries are not public: send a token that may read them")
			return
		}
		cache = "private, " + forever
	}
	data, err := h.log.Tile(t)
	if err != nil {
		readProblem(w, err)
		return
	}
	if t.Level == tile.Entries { // hashes do not compress
		w.Header().Add("Vary", "Accept-Encoding")
		if acceptsGzip(r) {
			w.Header().Set("Content-Encoding", "gzip")
			data = compress(data)
		}
	}
	respond(w, http.StatusOK, "application/octet-stream", cache, data)
}

func acceptsGzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(strings.ToLower(r.Header.Get("Accept-Encoding")), ",") {
		name, weight, weighted := strings.Cut(strings.ReplaceAll(coding, " ", ""), ";q=")
		if name == "gzip" {
			return !weighted || strings.Trim(weight, "0.") != ""
		}
	}
	return false
}

// A gzip.Writer takes over a megabyte to make.
var compressors = sync.Pool{New: func() any {
	z, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
	return z
}}

func compress(data []byte) []byte {
	z := compressors.Get().(*gzip.Writer)
	defer compressors.Put(z)
	var buf bytes.Buffer // cannot fail
	z.Reset(&buf)
	_, _ = z.Write(data)
	_ = z.Close()
	return buf.Bytes()
}

// readProblem reports a failed read without its text, which is not for strangers.
func readProblem(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, ErrStopped):
		problem(w, http.StatusServiceUnavailable, ErrStopped.Error())
	case errors.As(err, new(absentError)):
		problem(w, http.StatusNotFound, "the log has not reached this tile")
	default:
		problem(w, http.StatusInternalServerError, "the log could not be read")
	}
}

// problem answers as RFC 9457 says. No cache may keep it: the tile may exist a moment later.
func problem(w http.ResponseWriter, status int, detail string) {
	body, _ := json.Marshal(map[string]any{"title": http.StatusText(status), "status": status, "detail": detail})
	respond(w, status, "application/problem+json", "no-store", append(body, '\n'))
}

func respond(w http.ResponseWriter, status int, contentType, cache string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", cache)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has gone
}
