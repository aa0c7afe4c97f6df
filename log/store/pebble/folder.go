package pebble

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A folder follows the files in which old values outlive a compaction.
//
// Pebble keeps flushed write-ahead logs (WALs) and writes over them under new
// names, because a sync is quicker where the blocks are already allocated. So
// old values remain both in idle WALs and past the end of the one in use.
type folder struct {
	vfs.FS
	dir string

	mu        sync.Mutex      // keeps Pebble off a WAL while it is wiped
	stale     map[string]bool // WALs with bytes from before the purge in progress
	unremoved map[string]bool // files that Pebble failed to remove; it never tries again
}

func (d *folder) Unwrap() vfs.FS { return d.FS }

func (d *folder) ReuseForWrite(from, to string, c vfs.DiskWriteCategory) (vfs.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stale[from] {
		delete(d.stale, from)
		d.stale[to] = true
	}
	return d.FS.ReuseForWrite(from, to, c)
}

func (d *folder) Remove(path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.remove(path)
}

func (d *folder) remove(path string) error {
	err := d.FS.Remove(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.unremoved[path] = true
		return err
	}
	delete(d.unremoved, path)
	delete(d.stale, path)
	return err
}

func (d *folder) retryRemovals() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for path := range d.unremoved {
		if err := d.remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// list returns the paths of the files whose names end in suffix.
func (d *folder) list(suffix string) (paths []string, err error) {
	names, err := d.List(d.dir)
	for _, name := range names {
		if strings.HasSuffix(name, suffix) {
			paths = append(paths, d.PathJoin(d.dir, name))
		}
	}
	return paths, err
}

// wipeWALs zeroes all that the WALs now hold. flush must retire every WAL that
// exists when it is called. Pebble then moves on to a stale one, if it has one
// idle, so this mostly takes two rounds.
func (d *folder) wipeWALs(flush func() error) error {
	d.mu.Lock()
	paths, err := d.list(".log")
	d.stale = map[string]bool{}
	for _, path := range paths {
		d.stale[path] = true
	}
	d.mu.Unlock()
	for err == nil && len(paths) > 0 {
		if err := flush(); err != nil {
			return err
		}
		for _, path := range paths {
			if err := d.wipe(path); err != nil {
				return err
			}
		}
		d.mu.Lock()
		paths = slices.Collect(maps.Keys(d.stale))
		d.mu.Unlock()
	}
	return err
}

// wipeStep is how much is zeroed between syncs, so that a commit's own sync
// never queues behind much.
const wipeStep = 1 << 20

// wipe zeroes a retired WAL in place, unless Pebble has reused or removed it.
func (d *folder) wipe(path string) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.stale[path] {
		return nil
	}
	f, err := d.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	buf := make([]byte, wipeStep)
	for offset := int64(0); ; offset += wipeStep {
		n, err := f.ReadAt(buf, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// A WAL has a header every 32 KiB, so from here on it was wiped before.
		if bytes.Count(buf[:n], []byte{0}) == n {
			delete(d.stale, path)
			return nil
		}
		clear(buf)
		if _, err := f.WriteAt(buf[:n], offset); err != nil {
			return err
		}
		if err := f.SyncData(); err != nil {
			return err
		}
	}
}
