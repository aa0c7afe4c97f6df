package log_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/store/pebble"
)

const benchEntrySize = 464

// BenchmarkAppend measures durable, proved appends of entries that do not compress.
func BenchmarkAppend(b *testing.B) {
	for _, callers := range []int{1, 256} {
		b.Run(fmt.Sprint("callers=", callers), func(b *testing.B) {
			dir := b.TempDir()
			s := must(pebble.Create(dir))
			l := must(log.Create(s, log.Config{Signer: key}, nil))
			var started atomic.Int64
			var group sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for caller := range callers {
				group.Go(func() {
					random, entry := rand.NewChaCha8([32]byte{byte(caller)}), make([]byte, benchEntrySize)
					for started.Add(1) <= int64(b.N) {
						must(random.Read(entry))
						must(l.Append(b.Context(), entry))
					}
				})
			}
			group.Wait()
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "appends/s")

			l.Close()
			s.Close()
			must(pebble.Open(dir)).Close() // moves the WAL into tables
			var size int64
			for _, table := range must(filepath.Glob(filepath.Join(dir, "*.sst"))) {
				size += must(os.Stat(table)).Size()
			}
			b.ReportMetric(float64(size)/float64(b.N), "table-B/entry")
		})
	}
}

// BenchmarkSyncedWrite is the floor under one caller's append.
func BenchmarkSyncedWrite(b *testing.B) {
	s := must(pebble.Create(b.TempDir()))
	defer s.Close()
	var batch store.Batch
	for i := uint64(0); b.Loop(); i++ {
		batch.Truncate(0)
		batch.Set(binary.BigEndian.AppendUint64(nil, i), make([]byte, benchEntrySize))
		must(0, s.Commit(&batch))
	}
}
