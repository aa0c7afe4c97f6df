// Package client calls a witness by the protocol of c2sp.org/tlog-witness: a
// log with [AddCheckpoint], a monitor with [Latest].
//
// It verifies no signature. Give what it returns to a quorum.Policy.
package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/tile"
)

// The refusals of a witness. Nothing signs them, so they are only its word.
var (
	// ErrUnknownLog stands for both 404 and 403, which witnesses use alike.
	ErrUnknownLog = errors.New("the witness does not know this log or key")
	// ErrInconsistent stands for 422, and for a 409 that repeats the old size,
	// which is how older witnesses report another root at the same size.
	ErrInconsistent = errors.New("the checkpoint does not extend the one that the witness has cosigned")
	// ErrProtocol stands for a refusal that no sound witness makes, such as a
	// 409 with no size. It says nothing about the log.
	ErrProtocol = errors.New("the witness's refusal breaks the protocol")
	// ErrNoCheckpoint reports a witness that has never cosigned the log, or
	// that has no monitoring endpoint.
	ErrNoCheckpoint = errors.New("the witness publishes no checkpoint of this log")
)

// A ConflictError reports a request that starts from the wrong size.
type ConflictError struct {
	Size uint64 // of the last checkpoint that the witness cosigned
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the witness last cosigned this log at size %d", e.Size)
}

// A StatusError reports an answer other than 200.
type StatusError struct {
	Status  int
	Message string // the start of the body, escaped
	class   error
}

func (e *StatusError) Error() string {
	answer := strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.Status, e.Message), ": ")
	if e.class == nil {
		return "the witness answered " + answer
	}
	return fmt.Sprintf("%v (%s)", e.class, answer)
}

func (e *StatusError) Unwrap() error { return e.class }

// Hint returns the next step for an operator, if there is one.
func (e *StatusError) Hint() string {
	if errors.Is(e.class, ErrUnknownLog) {
		return "send the log's verifier key to whoever runs the witness, to add it (with add-log, if it is a gatelog-witness)"
	}
	return ""
}

func statusError(status int, body []byte, class error) error {
	const maxMessage = 200
	line, _, _ := bytes.Cut(body[:min(len(body), maxMessage)], []byte("\n"))
	return &StatusError{status, text.Escape(string(line)), class}
}

// AddCheckpoint sends r to the witness whose submission prefix is url. It
// returns r's checkpoint with the witness's signature lines added.
//
// A nil client means one that allows a request 30 seconds.
func AddCheckpoint(ctx context.Context, client *http.Client, url string, r Request) (tile.Signed, error) {
	status, body, err := call(ctx, client, http.MethodPost, url, "add-checkpoint", bytes.NewReader(r.Bytes()))
	if err != nil {
		return tile.Signed{}, err
	}
	var class error
	switch status {
	case http.StatusOK:
		cosigned, err := tile.ParseCheckpoint(slices.Concat(r.Checkpoint.Note, body))
		if err != nil || len(body) == 0 {
			return tile.Signed{}, errors.New("the witness's answer is not a list of signatures")
		}
		return cosigned, nil
	case http.StatusConflict:
		switch size, err := tile.ParseSize(strings.TrimSpace(string(body))); {
		case err != nil:
			class = ErrProtocol
		case size == r.OldSize:
			class = ErrInconsistent
		default:
			return tile.Signed{}, &ConflictError{size}
		}
	case http.StatusUnprocessableEntity:
		class = ErrInconsistent
	case http.StatusNotFound, http.StatusForbidden:
		class = ErrUnknownLog
	}
	return tile.Signed{}, statusError(status, body, class)
}

// Latest returns a recent checkpoint of a log from the witness whose monitoring
// prefix is url. The protocol lets it lag by an hour.
func Latest(ctx context.Context, client *http.Client, url, origin string) (tile.Signed, error) {
	status, body, err := call(ctx, client, http.MethodGet, url, OriginHash(origin)+"/checkpoint", nil)
	switch {
	case err != nil:
		return tile.Signed{}, err
	case status == http.StatusNotFound:
		return tile.Signed{}, statusError(status, nil, ErrNoCheckpoint)
	case status != http.StatusOK:
		return tile.Signed{}, statusError(status, body, nil)
	}
	cp, err := tile.ParseCheckpoint(body)
	if err != nil {
		return tile.Signed{}, fmt.Errorf("the witness's %w", err)
	}
	if cp.Origin != origin {
		return tile.Signed{}, errors.New("the witness's checkpoint is of another log")
	}
	return cp, nil
}

func call(ctx context.Context, client *http.Client, method, prefix, path string, body io.Reader) (int, []byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(prefix, "/")+"/"+path, body)
	if err != nil {
		return 0, nil, err
	}
	// A witness must not be able to steer the log's requests to another address.
	direct := *cmp.Or(client, &http.Client{Timeout: 30 * time.Second})
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := direct.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	answer, err := text.ReadAll(resp.Body, tile.MaxCheckpoint)
	if err != nil {
		return 0, nil, fmt.Errorf("reading the witness's answer: %w", err)
	}
	return resp.StatusCode, answer, nil
}
