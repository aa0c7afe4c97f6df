package pebble

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/gatelog/gatelog/log/store"
)

// classify turns Pebble's report of damage into a [store.ErrCorrupt] of one line.
func classify(err error) error {
	if !pebble.IsCorruptionError(err) {
		return err
	}
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return fmt.Errorf("%w: table %s is damaged", store.ErrCorrupt, filepath.Base(info.Path))
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("%w: %s", store.ErrCorrupt, cause)
}

// backgroundError blows the fuse, unless Pebble has only met a damaged table:
// that changes nothing on disk, and all the rest must stay readable.
func (f *fuse) backgroundError(err error) {
	if !pebble.IsCorruptionError(err) {
		f.blow(err)
		return
	}
	time.Sleep(200 * time.Millisecond) // Pebble tries again as soon as this returns
}
