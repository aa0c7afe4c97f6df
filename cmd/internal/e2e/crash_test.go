package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
)

// race sends a call 64 times at once, and returns how many were allowed. If
// midst is not nil it runs as soon as there is an answer, and may cut the others off.
func (g *gate) race(c call, midst func()) (allowed int) {
	g.t.Helper()
	var (
		answers [64]answer
		errs    [64]error
		wg      sync.WaitGroup
		once    sync.Once
		begin   = make(chan struct{})
	)
	for i := range answers {
		wg.Go(func() {
			<-begin
			if answers[i], errs[i] = g.try(c); midst != nil {
				once.Do(midst)
			}
		})
	}
	close(begin)
	wg.Wait()
	for i, a := range answers {
		switch {
		case errs[i] != nil && midst != nil:
		case a.status == http.StatusOK:
			allowed++
		case a.Reason != "ALREADY_CONSUMED":
			g.t.Fatalf("a use got %d %s, error %v", a.status, a.body, errs[i])
		}
	}
	return allowed
}

func TestOneOf64UsesIsAllowed(t *testing.T) {
	for _, kill := range []string{"never", "before", "midst", "after"} {
		t.Run("kill "+kill, func(t *testing.T) {
			g := newWorld(t).newGate().serve().startRun()
			approved := g.approve(push)
			var midst func()
			switch kill {
			case "before":
				g.crash()
			case "midst":
				midst = g.server.kill
			}
			allowed := g.race(approved, midst)
			if kill == "midst" || kill == "after" {
				g.crash()
			}
			allowed += g.race(approved, nil)
			// A kill in the midst may take the allow's answer with it, but not its receipt.
			if allowed > 1 || allowed == 0 && kill != "midst" {
				t.Errorf("%d uses were allowed", allowed)
			}
			g.wantCount(g.audit(), 1, "allow push")
		})
	}
}

func TestRequestsAndRunTokensSurviveAKill(t *testing.T) {
	g := newWorld(t).newGate().serve().startRun()
	hold := g.want(push, "APPROVAL_REQUIRED")
	pending, approved, consumed, rejected := push, g.approve(push), g.approve(push), g.approve(push)
	pending.Request = hold.Request
	g.want(consumed, "APPROVED")
	g.ok("gatelog reject --key dana", rejected.Request)

	g.crash()
	g.want(pending, "NOT_APPROVED")
	g.want(approved, "APPROVED")
	g.want(consumed, "ALREADY_CONSUMED")
	g.want(rejected, "REJECTED")
	match(t, g.ok("gatelog pending"), `\AREQUEST.*\n`+hold.Request+` .* push "origin/main"\n\z`)
	g.ok("gatelog approve --key dana --action-hash", hold.ActionHash)
	g.want(pending, "APPROVED")
	g.wantCount(g.audit(), 3, "allow push")
}

func TestLostAnswerIsRepeatedAfterAKill(t *testing.T) {
	g := newWorld(t).newGate().serve().startRun()
	approved := g.approve(push)
	approved.idempotencyKey = "first"
	lost := g.want(approved, "APPROVED")

	g.crash()
	again := g.want(approved, "APPROVED")
	if !again.Repeat || again.Index != lost.Index || again.ActionHash != lost.ActionHash {
		t.Errorf("the retry got %s\nafter %s", again.body, lost.body)
	}
	g.ok("gatelog-verify receipt --expect allow"+trustFlag, g.saveProof(again))

	// Once the tool has run, the same key must not make it run again.
	outcome, err := g.post("/v1/outcomes", g.runToken, "", map[string]any{"index": lost.Index, "status": "succeeded"})
	check(t, err)
	match(t, outcome.body, `"proof"`)
	g.crash()
	match(t, g.want(approved, "ALREADY_CONSUMED").body, fmt.Sprintf("receipt %d allowed this call", lost.Index))
	g.wantCount(g.audit(), 1, "allow push")
}
