package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
)

// A witness is a gatelog-witness process behind a proxy, which keeps its URL
// the same across restarts, and its port from anyone else while it is down.
type witness struct {
	*world
	name, vkey, url string
	server          *process
	backend         atomic.Pointer[url.URL]
}

// newWitness sets up a witness that knows the gate's log, in the folder called name.
func (g *gate) newWitness(name string, flags ...string) *witness {
	g.t.Helper()
	w := &witness{world: g.world, name: name}
	w.vkey = strings.TrimSpace(g.ok("gatelog-witness init --dir "+name+" --name example.com/"+name, flags...))
	g.ok("gatelog-witness add-log --dir", name, match(g.t, g.read("gate/trust.txt"), `^log (\S+)`))
	proxy := httptest.NewServer(http.HandlerFunc(w.forward))
	g.t.Cleanup(proxy.Close)
	w.url = proxy.URL
	return w
}

func (w *witness) forward(rw http.ResponseWriter, r *http.Request) {
	backend := w.backend.Load()
	if backend == nil {
		panic(http.ErrAbortHandler)
	}
	proxy := httputil.NewSingleHostReverseProxy(backend)
	proxy.Transport = agentHTTP.Transport
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.ServeHTTP(rw, r)
}

func (w *witness) serve() *witness {
	w.t.Helper()
	w.server = w.start(w.command("gatelog-witness", "serve", "--dir", w.name, "--listen", "127.0.0.1:0"), nil)
	backend, err := url.Parse(w.server.expect(listening))
	check(w.t, err)
	w.backend.Store(backend)
	return w
}

func (w *witness) kill() {
	w.backend.Store(nil)
	w.server.kill()
}

// add puts the witness in the gate's trust file.
func (w *witness) add() *witness {
	w.t.Helper()
	w.ok("gatelog witness add", w.name, w.vkey, w.url)
	return w
}
