// Package httpapi serves a gate over HTTP, as docs/building.md describes. Call
// [New].
package httpapi

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/gatelog/gatelog/canonical/problem"
	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/tools"
)

// Options are the operator's choices.
type Options struct {
	// PublishEntries lets anyone read receipts. Disclosures always need a credential.
	PublishEntries bool
	// Tools, if set, are those that the gate runs itself.
	Tools  *tools.Box
	Logger *slog.Logger
}

type server struct {
	gate   *gate.Gate
	logger *slog.Logger
}

// An endpoint answers a request, or returns the error to answer with. The caller
// is nil where the route is public.
type endpoint func(w http.ResponseWriter, r *http.Request, caller *gate.Caller) error

// New returns the handler for all of g's routes.
func New(g *gate.Gate, opts Options) http.Handler {
	s := &server{g, opts.Logger}
	if s.logger == nil {
		s.logger = slog.New(slog.DiscardHandler)
	}
	mux := http.NewServeMux()
	route := func(method, path string, h http.Handler) {
		mux.Handle(method+" "+path, h)
		mux.Handle(path, s.public(methodNotAllowed(method)))
	}
	const get, post = http.MethodGet, http.MethodPost

	route(post, "/v1/runs", s.private(call(g.StartRun)))
	route(post, "/v1/authorize", s.private(s.authorize))
	route(post, "/v1/outcomes", s.private(call(g.Report)))
	route(post, "/v1/recordings", s.private(call(g.Record)))
	route(post, "/v1/access", s.private(call(g.RequestAccess)))
	if box := opts.Tools; box != nil {
		route(get, "/v1/tools", s.private(query(box.List)))
		route(post, "/v1/execute", s.private(execute(box.Execute)))
		route(post, "/v1/workspace", s.private(execute(box.Open)))
	} else {
		for _, path := range []string{"/v1/tools", "/v1/execute", "/v1/workspace"} {
			mux.Handle(path, s.public(noTools))
		}
	}

	route(get, "/v1/approver", s.relayed(s.approver))
	route(get, "/v1/requests", s.relayed(query(g.Pending)))
	route(get, "/v1/requests/{index}", s.relayed(s.request))
	route(get, "/v1/requests/{index}/action", s.relayed(s.requestedAction))
	route(post, "/v1/approvals", s.relayed(call(g.Answer)))
	route(post, "/v1/proposals", s.private(call(g.Propose)))
	route(post, "/v1/revocations", s.relayed(s.revoke))
	route(post, "/v1/erasures", s.private(call(g.Erase)))
	route(get, "/v1/authority", s.private(query(g.Authority)))

	route(get, "/v1/receipts", s.private(s.receipts))
	route(get, "/v1/receipts/{index}", s.private(s.evidence))
	route(get, "/v1/receipts/{index}/action", s.private(s.disclosure))
	route(get, "/v1/receipts/{index}/recording", s.private(s.part))
	route(get, "/v1/disclosures", s.private(s.disclosures))
	route(get, "/v1/policies", s.private(query(g.Policies)))
	route(get, "/policies/{file}", s.private(s.policy))

	route(get, "/v1/witnesses/{name}/request", s.private(s.witnessRequest))
	route(post, "/v1/cosignatures", s.public(s.importCosignatures))

	route(get, "/v1/keys", s.public(s.keys))
	route(get, "/checkpoint", s.public(s.checkpoint))
	route(get, "/cosigned-checkpoint", s.public(s.cosignedCheckpoint))
	route(get, "/healthz", s.public(s.health))
	mux.Handle("/tile/", g.Tiles(s.entryReaders(opts.PublishEntries)))
	mux.Handle("/", s.public(func(http.ResponseWriter, *http.Request, *gate.Caller) error {
		return problem.New(http.StatusNotFound, "the gate has no such path")
	}))
	return mux
}

func (s *server) public(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := e(w, r, nil); err != nil {
			s.fail(w, r, err)
		}
	}
}

// private authenticates before it reads the body, so strangers cost little.
func (s *server) private(e endpoint) http.HandlerFunc {
	return s.public(func(w http.ResponseWriter, r *http.Request, _ *gate.Caller) error {
		caller, err := s.authenticate(r)
		if err != nil {
			return err
		}
		return e(w, r, caller)
	})
}

func (s *server) authenticate(r *http.Request) (*gate.Caller, error) {
	if caller, ok := r.Context().Value(localCaller{}).(*gate.Caller); ok {
		return caller, nil
	}
	token, ok := bearer(r)
	if !ok {
		return nil, problem.New(http.StatusUnauthorized, `send a token, as "Authorization: Bearer TOKEN"`)
	}
	return s.gate.Authenticate(token)
}

func bearer(r *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

func (s *server) entryReaders(everyone bool) func(*http.Request) bool {
	if everyone {
		return nil
	}
	return func(r *http.Request) bool {
		caller, err := s.authenticate(r)
		return err == nil && caller.IsAuditor()
	}
}

func methodNotAllowed(allowed string) endpoint {
	return func(w http.ResponseWriter, _ *http.Request, _ *gate.Caller) error {
		w.Header().Set("Allow", allowed)
		return problem.New(http.StatusMethodNotAllowed, "this path takes only %s", allowed)
	}
}
