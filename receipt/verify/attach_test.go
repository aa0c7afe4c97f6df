package verify_test

import (
	"bytes"
	"io/fs"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt/verify"
)

// soloFS notes whether two of its files were ever read at once.
type soloFS struct {
	fs.FS
	reading    atomic.Int64
	overlapped atomic.Bool
}

type soloFile struct {
	fs.File
	in *soloFS
}

func (s *soloFS) Open(name string) (fs.File, error) {
	f, err := s.FS.Open(name)
	return soloFile{f, s}, err
}

func (f soloFile) Read(p []byte) (int, error) {
	if f.in.reading.Add(1) > 1 {
		f.in.overlapped.Store(true)
	}
	defer f.in.reading.Add(-1)
	time.Sleep(5 * time.Millisecond) // invites the other worker in
	return f.File.Read(p)
}

func TestPaddedDisclosuresAreHeldOnceAndInTurn(t *testing.T) {
	const padding = 24 << 20
	h := grown(1100)
	files := fstest.MapFS{}
	for _, index := range []uint64{2, 1090} { // in different batches
		files[verify.DisclosureName(index)] = &fstest.MapFile{Data: append(h.Disclosure(index), bytes.Repeat([]byte(" "), padding)...)}
	}
	trust, log, disclosures := trustOf(t, h), tile.FS(h.FS()), &soloFS{FS: files}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	a, err := trust.Log(t.Context(), log, verify.LogOptions{Disclosures: disclosures})
	runtime.ReadMemStats(&after)
	check(t, err)
	if used := after.TotalAlloc - before.TotalAlloc; a.Counts.Disclosed != 2 || used > 3*padding || disclosures.overlapped.Load() {
		t.Errorf("%d disclosures took %d MiB; at once: %v", a.Counts.Disclosed, used>>20, disclosures.overlapped.Load())
	}
}
