package e2e

import (
	"os/exec"
	"regexp"
	"sync"
)

// A process is a command that runs beside the test.
type process struct {
	t     tester
	cmd   *exec.Cmd
	ended chan struct{}

	mu     sync.Mutex
	output []byte
	seen   int // how much of output expect has passed
}

// start starts cmd and collects its output: itself, or else through drain.
func (w *world) start(cmd *exec.Cmd, drain func(*process)) *process {
	w.t.Helper()
	p := &process{t: w.t, cmd: cmd, ended: make(chan struct{})}
	if drain == nil {
		cmd.Stdout, cmd.Stderr = p, p
	}
	check(w.t, cmd.Start())
	go func() {
		defer close(p.ended)
		if drain != nil {
			drain(p)
		}
		_ = cmd.Wait() // exits reads the status
	}()
	w.t.Cleanup(p.kill)
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output = append(p.output, data...)
	return len(data), nil
}

// String returns all of the output so far.
func (p *process) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.output)
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// expect waits for output that matches pattern, after that which it last
// matched, and returns the last group.
func (p *process) expect(pattern string) string {
	p.t.Helper()
	re := regexp.MustCompile("(?m)" + pattern)
	eventually(func() bool { return p.hasEnded() || re.MatchString(p.String()[p.seen:]) })
	rest := p.String()[p.seen:]
	group := match(p.t, rest, pattern)
	p.seen += re.FindStringIndex(rest)[1]
	return group
}

// exits waits for the process to end with the given status.
func (p *process) exits(status int) {
	p.t.Helper()
	if !eventually(p.hasEnded) || p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("%v did not end with status %d:\n%v", p.cmd, status, p)
	}
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}
