package listen

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestRule(t *testing.T) {
	taken := must(Open(Options{Address: "127.0.0.1:0"}))
	defer taken.Close()
	for o, want := range map[Options]string{
		{Address: "localhost:0"}:                                 "<nil>",
		{Address: ":0", BehindProxy: true}:                       "<nil>",
		{Address: ":0"}:                                          "without TLS",
		{Address: "0.0.0.0:0"}:                                   "without TLS",
		{Address: "[::]:0"}:                                      "without TLS",
		{Address: "8080"}:                                        "want HOST:PORT",
		{Address: ":0", CertFile: "cert"}:                        "both",
		{Address: ":0", CertFile: "missing", KeyFile: "missing"}: "loading",
		{Address: strings.TrimPrefix(taken.URL(), "http://")}:    "in use",
	} {
		l, err := Open(o)
		if err == nil {
			l.Close()
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %s", o, err, want)
		}
	}
}

func TestStopsGracefullyOverTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer donor.Close()
	cert, file := donor.TLS.Certificates[0], filepath.Join(t.TempDir(), "tls.pem")
	if err := os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(cert.PrivateKey))})...), 0o600); err != nil {
		t.Fatal(err)
	}
	l := must(Open(Options{Address: "127.0.0.1:0", CertFile: file, KeyFile: file}))
	l.grace = 300 * time.Millisecond

	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() {
		served <- l.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			stopped := time.Now()
			stop()
			<-r.Context().Done() // as a long poll does
			fmt.Fprint(w, "had its grace: ", time.Since(stopped) >= l.grace)
		}))
	}()
	resp, err := donor.Client().Get(l.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if got := string(must(io.ReadAll(resp.Body))); got != "had its grace: true" {
		t.Error(got)
	}
	if err := <-served; err != nil || l.Close() != nil {
		t.Errorf("Serve: %v, Close: %v", err, l.Close())
	}
}
