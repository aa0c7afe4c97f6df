package client_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/verify"
)

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	ctx := context.Background()
	trust := check(verify.ReadTrust("mygate/trust.txt"))
	agentToken := strings.TrimSpace(string(check(os.ReadFile("mygate/agent.token"))))
	gate := check(client.New(ctx, client.Config{URL: "http://127.0.0.1:7370", Trust: trust}))

	run := check(gate.StartRun(ctx, agentToken, api.StartRun{Planner: "my-planner", Model: "my-model"}))
	call := client.Call{Tool: "git_push", Target: "origin/main", Args: map[string]any{"force": false}}
	decision := check(run.Authorize(ctx, call))
	if decision.Decision == receipt.Hold {
		call.Request = decision.Request
		check(run.Wait(ctx, call.Request))
		decision = check(run.Authorize(ctx, call))
	}
	if decision.Allowed() {
		// Push, and then:
		check(run.Report(ctx, decision.Index, receipt.Succeeded))
	}
}
