package forge

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gatelog/gatelog/receipt"
)

// Generate writes into dir the export, without disclosures, of a valid log of
// size entries: those of h, then the ordinary work of many runs of [Agent].
// It signs on every core, and its memory does not grow with size. h does not
// change, and [History.Trust] serves for the result.
func (h *History) Generate(dir string, size uint64) error {
	e := export{put: func(path string, data []byte) error {
		path = filepath.Join(dir, filepath.FromSlash(path))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return os.WriteFile(path, data, 0o644)
	}}
	for _, entry := range h.Entries[:min(size, h.Size())] {
		e.add(entry)
	}
	w := workload{History: h.Clone(), random: rand.NewChaCha8(h.derive("workload", h.Size()))}
	w.dice = rand.New(w.random)

	const batchSize = 8192
	signer, cores := h.signer(), runtime.GOMAXPROCS(0)
	for e.size < size && e.err == nil {
		batch := make([]*receipt.Receipt, min(batchSize, size-e.size))
		for i := range batch {
			batch[i] = w.next(e.size + uint64(i))
		}
		entries := make([][]byte, len(batch))
		var wg sync.WaitGroup
		for core := range cores {
			wg.Go(func() {
				for i := core; i < len(batch); i += cores {
					entries[i] = must(signer.Sign(batch[i]))
				}
			})
		}
		wg.Wait()
		for _, entry := range entries {
			e.add(entry)
		}
	}
	return e.finish(w.History)
}

// A workload interleaves the receipts of several runs.
type workload struct {
	*History
	random *rand.ChaCha8
	dice   *rand.Rand
	runs   [32]worker
}

// A worker is a run, part way through a call.
type worker struct {
	actor *receipt.Actor
	calls int // how many it has yet to make
	// then builds the call's next receipt, or is nil between calls.
	then func(index uint64) *receipt.Receipt
}

// next returns the receipt at index. Runs take turns at random, so often that
// each ends long before anything of its own expires.
func (w *workload) next(index uint64) *receipt.Receipt {
	w.Wait(time.Duration(w.dice.IntN(400)) * time.Millisecond)
	run := &w.runs[w.dice.IntN(len(w.runs))]
	if then := run.then; then != nil {
		run.then = nil
		return then(index)
	}
	if run.calls == 0 {
		r := w.Run()
		run.actor, run.calls = new(*r.Actor), 10+w.dice.IntN(400)
		run.actor.Run = index
		return r
	}
	run.calls--
	// Without its salts, an action hash is as good as random.
	var action receipt.Hash
	must(w.random.Read(action[:]))
	switch roll := w.dice.IntN(200); {
	case roll == 0:
		return w.hold(run, index, action)
	case roll <= 6:
		return w.decision(run.actor, "wipe", action, receipt.PolicyDeny)
	case roll <= 140:
		w.conclude(run, index)
	}
	tools := [...]string{"read_file", "read_file", "read_file", "search", "write_file", "shell", "http_get"}
	return w.decision(run.actor, tools[w.dice.IntN(len(tools))], action, receipt.PolicyAllow)
}

// hold returns a hold, and sets the run to have it approved and use it.
func (w *workload) hold(run *worker, request uint64, action receipt.Hash) *receipt.Receipt {
	hold := w.decision(run.actor, "git_push", action, receipt.ApprovalRequired)
	run.then = func(uint64) *receipt.Receipt {
		yes := w.approval(request, w.Sign(hold), []Person{w.Alice, w.Bob}[w.dice.IntN(2)])
		run.then = func(allow uint64) *receipt.Receipt {
			w.conclude(run, allow)
			return w.approved(request, hold, []receipt.Approval{*yes.Approval})
		}
		return yes
	}
	return hold
}

// conclude sets the run to report the outcome of an allow.
func (w *workload) conclude(run *worker, allow uint64) {
	run.then = func(uint64) *receipt.Receipt {
		if w.dice.IntN(20) == 0 {
			return w.outcome(run.actor, allow, receipt.Failed)
		}
		return w.outcome(run.actor, allow, receipt.Succeeded)
	}
}
