package log_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/log/tile"
)

func auditorOnly(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer auditor" }

func TestClientReadsWhatHandlerServes(t *testing.T) {
	f, ctx := newFixture(t, 0), t.Context()
	older := f.growTo(255)[0].Checkpoint
	f.growTo(600)
	server := httptest.NewServer(f.Handler(auditorOnly))
	defer server.Close()
	src := tile.HTTP(server.URL, server.Client(), "auditor")

	newer := must(tile.ParseCheckpoint(must(src.Read(ctx, tile.CheckpointPath))))
	wantErr(t, "consistency", tile.VerifyConsistency(older.Checkpoint, newer.Checkpoint, must(tile.ProveConsistency(ctx, src, 255, 600))), nil)
	for _, at := range []tile.Signed{older, newer} {
		for i := uint64(0); i < at.Size; i += 127 {
			bundle := must(tile.ParseBundle(must(tile.ReadTile(ctx, src, tile.At(tile.Entries, i/tile.Width, at.Size)))))
			p := &tile.Proof{Extra: bundle[i%tile.Width], Index: i, Path: must(tile.ProveInclusion(ctx, src, i, at.Size)), Checkpoint: at}
			if err := verify(p); err != nil || !bytes.Equal(p.Extra, entry(i)) {
				t.Errorf("entry %d at size %d: %q, %v", i, at.Size, p.Extra, err)
			}
		}
	}
}

func TestHandlerHeaders(t *testing.T) {
	const (
		public, private = "public, max-age=31536000, immutable", "private, max-age=31536000, immutable"
		binary, problem = "application/octet-stream", "application/problem+json"
	)
	f, stopped := newFixture(t, 0), newFixture(t, 0)
	f.growTo(600)
	f.damage("h\x00\x00\x00\x00\x00\x00\x00\x00\x01", nil)
	stopped.Close()
	open, guarded := f.Handler(nil), f.Handler(auditorOnly)
	for _, c := range []struct {
		handler                      http.Handler
		request, header              string
		status                       int
		contentType, cache, encoding string
	}{
		{guarded, "GET /checkpoint", "", 200, "text/plain; charset=utf-8", "no-cache", ""},
		{guarded, "GET /tile/0/000", "Accept-Encoding: gzip", 200, binary, public, ""},
		{guarded, "HEAD /tile/1/000.p/1", "", 200, binary, public, ""},
		{open, "GET /tile/entries/000", "", 200, binary, public, ""},
		{open, "GET /tile/entries/000", "Accept-Encoding: br, gzip;q=0.5", 200, binary, public, "gzip"},
		{open, "GET /tile/entries/000", "Accept-Encoding: gzip; q=0.0", 200, binary, public, ""},
		{guarded, "GET /tile/entries/000", "Authorization: Bearer auditor", 200, binary, private, ""},
		{guarded, "GET /tile/entries/000", "Authorization: Bearer agent", 401, problem, "no-store", ""},
		{open, "GET /tile/entries/002", "Accept-Encoding: gzip", 404, problem, "no-store", ""},
		{open, "GET /tile/0/002.p/89", "", 404, problem, "no-store", ""},
		{open, "GET /tile/63/000.p/1", "", 404, problem, "no-store", ""},
		{open, "GET /tile/entries/x072/x057/x594/x037/x927/936", "", 404, problem, "no-store", ""}, // 2^56 bundles overflow to entry 0
		{open, "GET /tile/0/0", "", 404, problem, "no-store", ""},
		{open, "POST /checkpoint", "", 405, problem, "no-store", ""},
		{open, "GET /tile/0/001", "", 500, problem, "no-store", ""},
		{stopped.Handler(nil), "GET /checkpoint", "", 503, problem, "no-store", ""},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		r, w := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
		if name, value, ok := strings.Cut(c.header, ": "); ok {
			r.Header.Set(name, value)
		}
		c.handler.ServeHTTP(w, r)
		h := w.Header()
		if w.Code != c.status || h.Get("Content-Type") != c.contentType || h.Get("Cache-Control") != c.cache || h.Get("Content-Encoding") != c.encoding {
			t.Errorf("%s with %q: %d %v", c.request, c.header, w.Code, h)
		}
		var body struct{ Status int }
		if c.contentType == problem && (json.Unmarshal(w.Body.Bytes(), &body) != nil || body.Status != c.status) {
			t.Errorf("%s: body %q", c.request, w.Body)
		}
	}
}
