package peers

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/transparency-dev/formats/log"
	"github.com/transparency-dev/merkle/testonly"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/sync/errgroup"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/witness/client"
)

// BenchmarkWitness sends the same requests to each witness in turn. An
// operation is one cosignature for every log; the logs ask concurrently.
func BenchmarkWitness(b *testing.B) {
	for _, count := range []int{1, 100} {
		b.Run(fmt.Sprintf("logs=%d", count), func(b *testing.B) {
			// litewitness signs only through an agent, so ours does too.
			keyFile := newKeyFile(b)
			_, env := startAgent(b, keyFile)
			ours, lite := startOurs(b, env, "--key", keyFile+".pub"), startLitewitness(b)
			logs := make([]benchLog, count)
			for i := range logs {
				signer, vkey := newLogKey(b, fmt.Sprintf("example.com/log%d", i))
				logs[i] = benchLog{signer, testonly.New(hasher)}
				ours.addLog(vkey)
				lite.addLog(vkey)
			}
			pool := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: count}}
			defer pool.CloseIdleConnections()

			round := func() (oursTook, liteTook time.Duration) {
				requests := make([]client.Request, count)
				for i, l := range logs {
					requests[i] = l.grow()
				}
				return ours.cosignAll(pool, requests), lite.cosignAll(pool, requests)
			}
			round() // opens the connections
			var oursTotal, liteTotal time.Duration
			for b.Loop() {
				oursTook, liteTook := round()
				oursTotal, liteTotal = oursTotal+oursTook, liteTotal+liteTook
			}
			cosignatures := float64(b.N * count)
			b.ReportMetric(0, "ns/op") // it would add up both witnesses and the logs
			b.ReportMetric(cosignatures/oursTotal.Seconds(), "gatelog-cosigs/s")
			b.ReportMetric(cosignatures/liteTotal.Seconds(), "litewitness-cosigs/s")
			b.ReportMetric(liteTotal.Seconds()/oursTotal.Seconds(), "ratio")
		})
	}
}

type benchLog struct {
	signer note.Signer
	tree   *testonly.Tree
}

// grow adds an entry, and returns the request to cosign it.
func (l benchLog) grow() client.Request {
	r := client.Request{OldSize: l.tree.Size()}
	l.tree.AppendData(fmt.Append(nil, r.OldSize))
	if r.OldSize > 0 {
		for _, hash := range must(l.tree.ConsistencyProof(r.OldSize, l.tree.Size())) {
			r.Proof = append(r.Proof, tile.Hash(hash))
		}
	}
	cp := log.Checkpoint{Origin: l.signer.Name(), Size: l.tree.Size(), Hash: l.tree.Hash()}
	r.Checkpoint = must(tile.ParseCheckpoint(must(note.Sign(&note.Note{Text: string(cp.Marshal())}, l.signer))))
	return r
}

// cosignAll returns how long w takes to answer requests that are all sent at once.
func (w *witness) cosignAll(pool *http.Client, requests []client.Request) time.Duration {
	began := time.Now()
	var group errgroup.Group
	for _, r := range requests {
		group.Go(func() error {
			_, err := client.AddCheckpoint(w.t.Context(), pool, w.url, r)
			return err
		})
	}
	check(w.t, group.Wait())
	return time.Since(began)
}
