package gate_test

import (
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt"
)

// lie makes the gate's answers on one path pass through edit, until the returned function is called.
func (w *world) lie(path string, edit func(string) string) (stop func()) {
	honest := w.handler.Load()
	w.handler.Store(new(http.Handler(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, path) {
			(*honest).ServeHTTP(rw, r)
			return
		}
		genuine := httptest.NewRecorder()
		(*honest).ServeHTTP(genuine, r)
		maps.Copy(rw.Header(), genuine.Header())
		rw.Header().Del("Content-Length")
		_, _ = rw.Write([]byte(edit(genuine.Body.String())))
	}))))
	return func() { w.handler.Store(honest) }
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func TestTheClientBelievesOnlyProofs(t *testing.T) {
	w := newWorld(t)
	run := w.session("s")
	// recorded returns a lie that plays back the answer to a genuine call.
	recorded := func(run *client.Run, call client.Call, edits ...string) func(string) string {
		answers := make(chan string, 1)
		defer w.lie("/authorize", func(s string) string { answers <- s; return s })()
		must(run.Authorize(ctx, call))
		answer := replacing(edits...)(<-answers)
		return func(string) string { return answer }
	}
	refuses := func(name string, call client.Call, lie func(string) string) {
		defer w.lie("/authorize", lie)()
		if d, err := run.Authorize(ctx, call); !errors.Is(err, client.ErrBadAnswer) || d.Allowed() {
			t.Errorf("%s: %v, %v", name, d, err)
		}
	}
	wipe, used := client.Call{Tool: "wipe"}, w.approved(run, push)
	refuses("a denial called an allow", wipe, replacing(`"deny"`, `"allow"`, "POLICY_DENY", "POLICY_ALLOW"))
	refuses("an allow played back", used, recorded(run, used))
	refuses("played back as a repeat", read, recorded(run, read, `"proof"`, `"repeat":true,"proof"`))
	refuses("another action's allow", wipe, recorded(w.session("s"), read))
	refuses("another run's allow", read, recorded(w.run(), read))
	refuses("another log's checkpoint", read, replacing(`\n\n`+origin, `\n\nexample.com/other`))
	refuses("no proof", read, func(string) string { return `{"decision":"allow"}` })
	refuses("no JSON", read, func(string) string { return "ok" })
}

func TestAnApproverSeesTheRealThingOrNothing(t *testing.T) {
	w := newWorld(t)
	call := w.hold(w.run(), push)
	stop := w.lie("/action", replacing("origin/main", "origin/docs"))
	if _, err := w.alice.Request(ctx, call.Request); !errors.Is(err, client.ErrBadAnswer) {
		t.Errorf("another target: %v", err)
	}
	stop()

	stop = w.lie("/action", func(disclosure string) string {
		action := must(receipt.ParseDisclosure([]byte(disclosure)))
		force := &action.Fields[1]
		*force = receipt.Field{Kind: force.Kind, Name: force.Name, Withheld: new(force.Digest())}
		return string(must(action.Disclosure()))
	})
	if _, err := answer(w.alice, call.Request, receipt.Approve); err == nil || !strings.Contains(err.Error(), "withholds args.force") {
		t.Errorf("a withheld field: %v", err)
	}
	stop()

	defer w.lie(".cedar", replacing("permit", "forbid"))()
	if _, _, err := w.alice.Propose(ctx, api.SetPolicy("permit (principal, action, resource);")); !errors.Is(err, client.ErrBadAnswer) {
		t.Errorf("another policy: %v", err)
	}
}

func TestTheClientSendsNoTokenInClear(t *testing.T) {
	trust := newWorld(t).trust() // with it, New calls nobody
	for url, ok := range map[string]bool{
		"http://127.0.0.1:1": true, "http://[::1]:1": true, "http://localhost:1/": true, "https://gate.example": true,
		"http://gate.example": false, "http://127.0.0.1.example": false, "https://user:secret@gate.example": false, "gate.example:7370": false,
	} {
		if _, err := client.New(ctx, client.Config{URL: url, Trust: trust}); (err == nil) != ok {
			t.Errorf("%s: %v", url, err)
		}
	}
}
