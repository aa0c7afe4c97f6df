package gate_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt/verify"
)

// password has no shape of its own: only a name gives it away.
const password = "Xk9fQ2mZ7" + "pLw4RtB8n"

func TestASecretIsWithheldWhereverItOccurs(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ name, reason string }{{"password", "use "}, {"word", "password="}} {
		call := w.hold(w.run(), client.Call{
			Tool: "git_push", Target: "origin/main", Reason: c.reason + password,
			Args: map[string]any{c.name: password, "argv": []string{"-p" + password}, "force": true},
		})
		e := must(w.client.Reader(w.AuditorToken).Evidence(ctx, uint64(call.Request)))
		withheld := must(w.trust().Receipt(e.Proof, verify.Options{Disclosure: e.Disclosure})).Action.Withheld()
		if !slices.Equal(withheld, []string{"args.argv", "args." + c.name}) ||
			strings.Contains(string(e.Disclosure), password) || e.Note != c.reason+"[secret]" {
			t.Errorf("the auditor sees %s and %q", e.Disclosure, e.Note)
		}
		if lacks := must(w.alice.Request(ctx, call.Request)).Action.Withheld(); len(lacks) > 0 {
			t.Errorf("the approver lacks %v", lacks)
		}
	}
}

func TestARefusalRepeatsNoSecretName(t *testing.T) {
	w := newWorld(t)
	token := w.runToken()
	size := w.size()
	for _, body := range []string{
		`{"tool":"SECRET","target":""}`,
		`{"tool":"t","target":"","args":{"SECRET":1}}`,
		`{"tool":"t","target":"","bindings":{"SECRET":1}}`,
		`{"tool":"PASSWORD","target":"","args":{"password":"PASSWORD"}}`,
		`{"SECRET":1}`,
		`{"password=\"PASSWORD\"":1}`,
		`{"args":{"SECRET":1,"SECRET":2}}`,
		`{"args":{"a":{"SECRET":1,"SECRET":2}}}`,
		`{"args":{"SECRET":1e999999999999}}`,
		fmt.Sprintf(`{"%180sSECRET":1}`, ""),
	} {
		status, _, answer := w.raw("POST", "/v1/authorize", token, strings.NewReplacer("SECRET", secret, "PASSWORD", password).Replace(body))
		if status != http.StatusBadRequest || strings.Contains(answer, secret[:10]) || strings.Contains(answer, password) || w.size() != size {
			t.Errorf("%s: %d %s, and %d receipts", body, status, answer, w.size()-size)
		}
	}
}
