// Package seed starts fuzz targets from the vectors' evidence. A fuzzer cannot
// guess a keyword or a checksum, so it reaches little that no seed comes near.
package seed

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/vectors"
)

// maxSeed, in bytes, leaves out what is there to try a limit, and would only slow a fuzzer.
const maxSeed = 8 << 10

// Files adds each file that has part in its name.
func Files(f *testing.F, part string) { add(f, files(f, part)) }

// Entries adds each entry of a log or a proof.
func Entries(f *testing.F) {
	var all [][]byte
	for _, bundle := range files(f, "/entries/") {
		entries, _ := tile.ParseBundle(bundle) // some vectors are malformed
		all = append(all, entries...)
	}
	for _, file := range files(f, ".tlog-proof") {
		if proof, err := tile.ParseProof(file); err == nil {
			all = append(all, proof.Extra)
		}
	}
	add(f, all)
}

func files(f *testing.F, part string) (found [][]byte) {
	all, err := vectors.All()
	if err != nil {
		f.Fatal(err)
	}
	for _, v := range all {
		for name, file := range v.Files {
			if strings.Contains(name, part) && !slices.ContainsFunc(file, repeats) {
				found = append(found, file.Bytes())
			}
		}
	}
	return found
}

func repeats(p vectors.Piece) bool { return p.Times > maxSeed }

func add(f *testing.F, seeds [][]byte) {
	seeds = slices.DeleteFunc(seeds, func(seed []byte) bool { return len(seed) > maxSeed })
	if len(seeds) == 0 {
		f.Fatal("the vectors have no such seed")
	}
	slices.SortFunc(seeds, bytes.Compare)
	for _, seed := range slices.CompactFunc(seeds, bytes.Equal) {
		f.Add(seed)
	}
}
