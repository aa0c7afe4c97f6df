package httpapi

import (
	"net/http"
	"strings"

	"github.com/gatelog/gatelog/canonical/problem"
	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/receipt"
)

// relayed is private, for the few routes that a relay pass opens too.
func (s *server) relayed(e endpoint) http.HandlerFunc {
	private := s.private(e)
	return s.public(func(w http.ResponseWriter, r *http.Request, _ *gate.Caller) error {
		pass, ok := relayPass(r)
		if !ok {
			private(w, r)
			return nil
		}
		caller, err := s.gate.AuthenticateRelay(pass)
		if err != nil {
			return err
		}
		return e(w, r, caller)
	})
}

func relayPass(r *http.Request) (pass string, ok bool) {
	pass, ok = bearer(r)
	return pass, ok && strings.HasPrefix(pass, api.RelayPrefix)
}

// revoke keeps a relay to locks, which a person can undo.
func (s *server) revoke(w http.ResponseWriter, r *http.Request, caller *gate.Caller) error {
	var what receipt.Revoked
	if err := readJSON(r, &what); err != nil {
		return err
	}
	if _, relay := relayPass(r); relay && what != (receipt.Revoked{Lock: what.Lock}) {
		return problem.New(http.StatusForbidden, "a relay pass can lock a run, and revoke nothing")
	}
	logged, err := s.gate.Revoke(r.Context(), caller, &what)
	return reply(w, logged, err)
}
