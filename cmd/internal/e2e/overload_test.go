package e2e

import (
	"bytes"
	"encoding/json/v2"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var overloadFor = flag.Duration("overload", 3*time.Second, "for how long TestOverload offers ten times what the gate can serve")

// overloadMemory bounds all that the gate's runtime ever takes from the system.
const overloadMemory = 1 << 30

// A flood sends calls, of which every tenth is 2 MB, and sorts their answers.
type flood struct {
	*gate
	client       *http.Client
	small, large []byte

	decided, refused, bytes atomic.Int64
	wrong                   sync.Map // what else came back
}

func (f *flood) send(n int) {
	body := f.small
	if n%10 == 9 {
		body = f.large
	}
	f.bytes.Add(int64(len(body)))
	req, _ := http.NewRequest(http.MethodPost, f.url+"/v1/authorize", bytes.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+f.runToken)
	resp, err := f.client.Do(req)
	if err != nil {
		f.wrong.Store(err.Error()[strings.LastIndex(err.Error(), ":"):], true)
		return
	}
	defer resp.Body.Close()
	var a answer
	data, err := io.ReadAll(resp.Body)
	switch parsed := err == nil && json.Unmarshal(data, &a) == nil; {
	case parsed && resp.StatusCode == http.StatusOK && a.Decision == "allow" && a.Proof != "":
		f.decided.Add(1)
	case parsed && resp.StatusCode == http.StatusTooManyRequests && resp.Header.Get("Retry-After") != "":
		f.refused.Add(1)
	default:
		f.wrong.Store(fmt.Sprintf("%s %.200s", resp.Status, data), true)
	}
}

// capacity returns the calls a second that the gate serves to callers who wait for their answers.
func (f *flood) capacity(over time.Duration) float64 {
	var callers sync.WaitGroup
	var next atomic.Int64
	start := time.Now()
	for range 8 {
		callers.Go(func() {
			for time.Since(start) < over {
				f.send(int(next.Add(1)))
			}
		})
	}
	callers.Wait()
	return float64(f.decided.Load()) / time.Since(start).Seconds()
}

// The gate has one processor and a slow policy, so that the same machine can offer it ten times too much.
func TestOverload(t *testing.T) {
	w := worldIn(t, t.TempDir()) // alone, since it takes all the processors
	g := w.newGate()
	rules := policy
	for i := range 4000 {
		rules += fmt.Sprintf("forbid (principal, action, resource) when { context.args.query like \"*word%d*\" };\n", i)
	}
	w.write("slow.cedar", rules)
	g.serve().ok("gatelog policy set slow.cedar --key dana")
	g.server.kill()
	cmd := w.command("gatelog", "serve", "--listen", "127.0.0.1:0")
	g.server = w.start(withoutDeadline(cmd, "GOMAXPROCS=1"), nil)
	g.url = g.server.expect(listening)

	transport := &http.Transport{MaxIdleConnsPerHost: 1 << 14}
	defer transport.CloseIdleConnections()
	f := &flood{gate: g.startRun(), client: &http.Client{Transport: transport, Timeout: 4 * patience}}
	c := call{Tool: "search", Target: "docs", Args: map[string]any{"query": strings.Repeat("word ", 400)}}
	f.small, _ = json.Marshal(c)
	c.Args["text"] = strings.Repeat("some text\n", 200_000)
	f.large, _ = json.Marshal(c)

	capacity := f.capacity(max(time.Second, *overloadFor/20))
	before, calls := f.decided.Load(), int(10*capacity*overloadFor.Seconds())
	var callers sync.WaitGroup
	start := time.Now()
	for n := range calls { // an open loop: no call waits for another's answer
		time.Sleep(time.Until(start.Add(*overloadFor * time.Duration(n) / time.Duration(calls))))
		callers.Go(func() { f.send(n) })
	}
	offeredIn := time.Since(start)
	callers.Wait()

	memory := metric(g.url, "go_memstats_sys_bytes")
	t.Logf("the gate serves %.0f calls a second; offered %.0f a second for %v, %d MB in all: %d decisions and %d refusals within %v, in %.0f MB",
		capacity, float64(calls)/offeredIn.Seconds(), offeredIn.Round(time.Millisecond), f.bytes.Load()>>20,
		f.decided.Load()-before, f.refused.Load(), time.Since(start).Round(time.Millisecond), memory/(1<<20))
	for what := range f.wrong.Range {
		t.Errorf("neither a decision nor a 429: %s", what)
	}
	if offeredIn > *overloadFor+5*time.Second {
		t.Error("this machine could not offer ten times the load")
	}
	if f.refused.Load() == 0 || f.decided.Load() == before {
		t.Error("want both decisions and refusals")
	}
	if memory <= 0 || memory > overloadMemory {
		t.Errorf("the gate took %.0f bytes, and the bound is %d", memory, overloadMemory)
	}
	g.awaitMetric(g.url, allowsTotal, float64(f.decided.Load())) // a refusal logs nothing
	g.awaitMetric(g.url, "gatelog_http_body_bytes", 0)
	c.Args["text"] = ""
	g.want(c, "POLICY_ALLOW")
}

// withoutDeadline is cmd for a process that may run for long, with more in its environment.
func withoutDeadline(cmd *exec.Cmd, env ...string) *exec.Cmd {
	long := exec.Command(cmd.Path, cmd.Args[1:]...)
	long.Dir, long.Env = cmd.Dir, slices.Concat(cmd.Env, env)
	return long
}
