package verify_test

import (
	"crypto/ed25519"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/forge"
	"github.com/gatelog/gatelog/receipt/verify"
)

var (
	benchSize = flag.Uint64("audit.size", 20_000, "the number of receipts in BenchmarkAudit's log")
	benchDir  = flag.String("audit.dir", "", "a folder that keeps BenchmarkAudit's logs, and trust.txt, for later runs")
)

// BenchmarkAudit audits a log on disk. It reports its rate as a multiple of
// crypto/ed25519's on all cores, and the most memory that the runtime held.
func BenchmarkAudit(b *testing.B) {
	h := forge.New("benchmark")
	h.AddWitness("witness.example")
	trust, src := trustOf(b, h), tile.FS(os.DirFS(benchLog(b, h)))
	sample, err := receipt.Parse(h.Sign(h.Allow(h.Append(h.Run()), h.Action("read_file", "a", `{}`))))
	if err != nil {
		b.Fatal(err)
	}
	baseline := ed25519Rate(b, sample.Message)
	debug.FreeOSMemory()

	var peak uint64
	opts := verify.LogOptions{Progress: func(_, _ uint64) { peak = max(peak, heldMemory()) }}
	for b.Loop() {
		if a, err := trust.Log(b.Context(), src, opts); err != nil || a.Checkpoint.Size != *benchSize {
			b.Fatal(a, err)
		}
	}
	// Measured on both sides, in case the machine's speed drifts.
	baseline = (baseline + ed25519Rate(b, sample.Message)) / 2
	rate := float64(*benchSize) * float64(b.N) / b.Elapsed().Seconds()
	b.ReportMetric(rate, "receipts/s")
	b.ReportMetric(baseline, "ed25519/s")
	b.ReportMetric(rate/baseline, "x-ed25519")
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
}

func benchLog(b *testing.B, h *forge.History) string {
	root := *benchDir
	if root == "" {
		root = b.TempDir()
	}
	dir := filepath.Join(root, strconv.FormatUint(*benchSize, 10))
	if _, err := os.Stat(filepath.Join(dir, tile.CheckpointPath)); err != nil {
		check(b, h.Generate(dir, *benchSize))
		check(b, os.WriteFile(filepath.Join(root, "trust.txt"), h.Trust(), 0o644))
	}
	return dir
}

// ed25519Rate returns how many signatures of msg all cores verify in a second.
func ed25519Rate(b *testing.B, msg []byte) float64 {
	const each = 20_000
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	public, sig := key.Public().(ed25519.PublicKey), ed25519.Sign(key, msg)
	cores, start := runtime.GOMAXPROCS(0), time.Now()
	var wg sync.WaitGroup
	for range cores {
		wg.Go(func() {
			for range each {
				if !ed25519.Verify(public, msg, sig) {
					b.Error("crypto/ed25519 refused its own signature")
					return
				}
			}
		})
	}
	wg.Wait()
	return float64(cores*each) / time.Since(start).Seconds()
}

func heldMemory() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}
