package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/log/tile"
)

const (
	hash       = "PlRNCrwHpqhGrupue0L7gxbjbMiKA9temvuZZDDpkaw=\n"
	signature  = "— example.com/log AAAAAAA=\n"
	checkpoint = "example.com/log\n9\n" + hash + "\n" + signature
	request    = "old 5\n" + hash + "\n" + checkpoint
)

func answering(t *testing.T, status int, body string) string {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			t.Error("a redirect was followed")
		}
		w.Header().Set("Location", "/moved")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(s.Close)
	return s.URL
}

func TestAddCheckpoint(t *testing.T) {
	r, err := ParseRequest([]byte(request))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		status     int
		body, want string
		class      error
	}{
		{200, signature, "<nil>", nil},
		{200, "", "not a list of signatures", nil},
		{200, "\n" + signature, "not a list of signatures", nil},
		{200, strings.Repeat(signature, tile.MaxCheckpoint/10), "limit", nil},
		{307, "", "HTTP 307", nil},
		{403, "", "does not know this log or key", ErrUnknownLog},
		{404, "", "does not know this log or key", ErrUnknownLog},
		{409, "7\n", "at size 7", nil},
		{409, "5\n", "HTTP 409", ErrInconsistent},
		{409, "", "HTTP 409", ErrProtocol},
		{409, "<html>", "HTTP 409", ErrProtocol},
		{422, "", "HTTP 422", ErrInconsistent},
		{500, "\x1b[2Koops\nmore", `HTTP 500: \u001b[2Koops`, nil},
	} {
		_, err := AddCheckpoint(t.Context(), nil, answering(t, c.status, c.body), r)
		if !strings.Contains(fmt.Sprint(err), c.want) || c.class != nil && !errors.Is(err, c.class) {
			t.Errorf("%d %.40q: got %v, want %s", c.status, c.body, err, c.want)
		}
	}
}

func TestLatest(t *testing.T) {
	if cp, err := Latest(t.Context(), nil, answering(t, 200, checkpoint), "example.com/log"); err != nil || cp.Size != 9 {
		t.Errorf("size %d, %v", cp.Size, err)
	}
	if _, err := Latest(t.Context(), nil, answering(t, 200, checkpoint), "other"); err == nil {
		t.Error("accepted the checkpoint of another log")
	}
	if _, err := Latest(t.Context(), nil, answering(t, 404, ""), "other"); !errors.Is(err, ErrNoCheckpoint) {
		t.Error(err)
	}
}

func TestParseRequest(t *testing.T) {
	for head, ok := range map[string]bool{
		"old 0\n":                            true,
		"old 1\n" + strings.Repeat(hash, 63): true,
		"old 1\n" + strings.Repeat(hash, 64): false,
		"old 01\n":                           false,
		"old  1\n":                           false,
		"old -1\n":                           false,
		"old 1\r\n":                          false,
		"old 18446744073709551616\n":         false,
		"old 1\nAAAA\n":                      false,
		"1\n":                                false,
		"old 1":                              false,
	} {
		if _, err := ParseRequest([]byte(head + "\n" + checkpoint)); (err == nil) != ok {
			t.Errorf("%.40q: %v", head, err)
		}
	}
}

func FuzzParseRequest(f *testing.F) {
	f.Add(request)
	f.Fuzz(func(t *testing.T, body string) {
		if r, err := ParseRequest([]byte(body)); err == nil && string(r.Bytes()) != body {
			t.Errorf("became %q", r.Bytes())
		}
	})
}
