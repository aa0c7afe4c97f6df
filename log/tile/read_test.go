package tile_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/tile"
)

func TestPartialTileFallsBackToFull(t *testing.T) {
	r, ctx := ref(), t.Context()
	files := r.folder(257)
	server := httptest.NewServer(http.FileServerFS(files))
	defer server.Close()
	for name, src := range map[string]tile.Source{"folder": tile.FS(files), "HTTP": tile.HTTP(server.URL+"/", nil, "")} {
		err := errors.Join(
			tile.VerifyInclusion(tile.LeafHash(entry(200)), 200, must(tile.ProveInclusion(ctx, src, 200, 255)), r.checkpoint(255)),
			tile.VerifyConsistency(r.checkpoint(255), r.checkpoint(257), must(tile.ProveConsistency(ctx, src, 255, 257))),
		)
		if err != nil || must(tile.RootAt(ctx, src, 255)) != r.checkpoint(255).Root {
			t.Errorf("%s: wrong root, or %v", name, err)
		}
		bundle := tile.At(tile.Entries, 0, 255)
		if !bytes.Equal(must(tile.ReadTile(ctx, src, bundle)), must(r.tile(bundle))) {
			t.Errorf("%s: the bundle was not cut to 255 entries", name)
		}
		if _, err := tile.RootAt(ctx, src, 258); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: past the end: %v", name, err)
		}
	}
}

func TestReadTileChecksShape(t *testing.T) {
	src := tile.FS(fstest.MapFS{
		"tile/0/000.p/2":       {Data: make([]byte, 3*tile.HashSize)},
		"tile/0/001":           {Data: make([]byte, 255*tile.HashSize)},
		"tile/entries/000.p/2": {Data: make([]byte, 3*2)},
		"tile/entries/001":     {Data: make([]byte, 255*2)},
	})
	for _, at := range []tile.Tile{{0, 0, 2}, {0, 1, 2}, {tile.Entries, 0, 2}, {tile.Entries, 1, 2}} {
		if _, err := tile.ReadTile(t.Context(), src, at); !errors.Is(err, tile.ErrMalformed) {
			t.Errorf("%s: got %v", at.Path(), err)
		}
	}
}

// handlerTransport answers requests in process, so that waits can use a fake clock.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h(w, r)
	return w.Result(), nil
}

func serve(h handlerTransport) tile.Source {
	return tile.HTTP("https://log.example", &http.Client{Transport: h}, "secret")
}

func TestHTTPDecodesGzipWithinLimit(t *testing.T) {
	src := serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		must(z.Write(make([]byte, 8193)))
		z.Close()
	})
	if data, err := src.Read(t.Context(), "tile/entries/000"); err != nil || len(data) != 8193 {
		t.Errorf("got %d bytes, %v", len(data), err)
	}
	if _, err := src.Read(t.Context(), "tile/0/000"); !errors.As(err, new(*text.TooLargeError)) {
		t.Errorf("oversized tile: %v", err)
	}
}

func TestHTTPRetries(t *testing.T) {
	for _, c := range []struct {
		answers    []int
		retryAfter string
		waits      time.Duration
	}{
		{[]int{429, 500, 200}, "", 500 * time.Millisecond},
		{[]int{503, 503, 503, 503}, "", 2100 * time.Millisecond},
		{[]int{429, 200}, "3", 3 * time.Second},
		{[]int{429, 200}, "3600", 10 * time.Second},
		{[]int{404}, "", 0},
		{[]int{401}, "", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			asked, start := 0, time.Now()
			_, err := serve(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(c.answers[asked])
				asked++
			}).Read(t.Context(), "checkpoint")
			last := c.answers[len(c.answers)-1]
			if asked != len(c.answers) || time.Since(start) != c.waits ||
				(err == nil) != (last == 200) || errors.Is(err, fs.ErrNotExist) != (last == 404) {
				t.Errorf("%v: asked %d times in %v, got %v", c.answers, asked, time.Since(start), err)
			}
		})
	}
}

func TestHTTPStopsWaitingWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := serve(func(w http.ResponseWriter, _ *http.Request) { cancel(); w.WriteHeader(503) }).Read(ctx, "checkpoint")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHTTPKeepsTokenFromOtherHosts(t *testing.T) {
	for target, want := range map[string]string{
		"https://log.example/moved":      "Bearer secret",
		"https://cdn.log.example/moved":  "",
		"https://log.example:8443/moved": "",
		"http://log.example/moved":       "",
	} {
		var got []string
		must(serve(func(w http.ResponseWriter, r *http.Request) {
			if got = append(got, r.Header.Get("Authorization")); r.URL.Path != "/moved" {
				http.Redirect(w, r, target, http.StatusFound)
			}
		}).Read(t.Context(), "checkpoint"))
		if !slices.Equal(got, []string{"Bearer secret", want}) {
			t.Errorf("redirect to %s: sent %q", target, got)
		}
	}
}
