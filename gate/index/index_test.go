package index

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/store/pebble"
	"github.com/gatelog/gatelog/receipt"
)

const origin = "example.com/gate"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// facets are those that a gate gives a plain decision.
func facets(dst []Facet, _ uint64, r *receipt.Receipt) []Facet {
	return append(dst, Facet{'k', "decision", 0}, Facet{'d', "allow", 0}, Facet{'t', r.Decision.Tool, 0},
		Facet{'o', r.Actor.Owner, 0}, Facet{'a', r.Actor.Agent, 0}, Facet{'r', "", r.Actor.Run})
}

// newIndex returns the unbuilt index of a log of allows, spread over some runs of four agents and ten tools.
func newIndex(t testing.TB, times []receipt.Time, runs int) *Index {
	key, random := keys.FromSeed([32]byte{}), rand.New(rand.NewPCG(1, 2))
	signer, s := must(receipt.NewSigner(origin, key)), must(pebble.Create("db", pebble.WithFS(vfs.NewMem())))
	l := must(log.Create(s, log.Config{Signer: must(keys.NoteSigner(origin, key))}, func(tx *log.Tx) error {
		for _, at := range times {
			run := random.IntN(runs)
			must(tx.Append(must(signer.Sign(&receipt.Receipt{
				Origin: origin, Time: at,
				Actor: &receipt.Actor{Owner: "alice", Agent: "agent" + strconv.Itoa(run%4), Run: uint64(run + 1), Planner: "test", Model: "none"},
				Decision: &receipt.Decision{
					Tool: "tool" + strconv.Itoa(random.IntN(10)), Effect: receipt.Allow, Reason: receipt.PolicyAllow, Mode: receipt.Advised, Rules: []string{"policy0"},
				},
			}))))
		}
		return nil
	}))
	t.Cleanup(func() { _, _ = l.Close(), s.Close() })
	return New(l, 'x', facets)
}

func (x *Index) build(t testing.TB) {
	for must(x.Size())+BlockSize <= x.log.Tree().Size {
		if err := x.advance(); err != nil {
			t.Fatal(err)
		}
	}
}

func (x *Index) drop() {
	must(x.log.Update(context.Background(), func(tx *log.Tx) error {
		tx.DeleteRange([]byte{x.prefix}, []byte{x.prefix + 1})
		return nil
	}))
}

func (x *Index) records() (records []string, size int) {
	must(0, x.log.Scan([]byte{x.prefix}, []byte{x.prefix + 1}, func(key, value []byte) error {
		records, size = append(records, string(key)+"="+string(value)), size+len(key)+len(value)
		return nil
	}))
	return records, size
}

func inOrder(n int) (times []receipt.Time) {
	for i := range n {
		times = append(times, receipt.Time(1000+i))
	}
	return times
}

func TestAReceiptThatLagsIsFound(t *testing.T) {
	const late = 4*BlockSize + 7
	times := inOrder(6 * BlockSize)
	times[late] = times[3]
	x := newIndex(t, times, 1)
	x.build(t)
	var visited []uint64
	must(0, x.Search(t.Context(), Query{To: times[4], End: 6 * BlockSize}, func(index uint64, _ *receipt.Receipt) bool {
		visited = append(visited, index)
		return true
	}))
	if !slices.Contains(visited, late) || len(visited) != 2*BlockSize {
		t.Errorf("visited %d receipts, want the first block and that of receipt %d", len(visited), late)
	}
}

func TestADroppedIndexIsBuiltAgain(t *testing.T) {
	x := newIndex(t, inOrder((blocksPerCommit+1)*BlockSize+5), 8)
	x.build(t)
	before, _ := x.records()
	if x.drop(); must(x.Size()) != 0 {
		t.Fatal("the index outlived its prefix")
	}
	x.build(t)
	if after, _ := x.records(); len(before) == 0 || !slices.Equal(before, after) {
		t.Errorf("%d records came back as %d others", len(before), len(after))
	}
}

func BenchmarkBuild(b *testing.B) {
	const size = blocksPerCommit * BlockSize
	for _, runs := range []int{8, 1000} {
		b.Run(strconv.Itoa(runs)+" runs", func(b *testing.B) {
			x := newIndex(b, inOrder(size), runs)
			for b.Loop() {
				x.drop()
				x.build(b)
			}
			_, bytes := x.records()
			b.ReportMetric(float64(bytes)/size, "bytes/receipt")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/receipt")
		})
	}
}
