package pebble

import (
	"bytes"
	"fmt"
	"slices"
	"time"
)

// Purge implements [store.Store].
func (s *Store) Purge(start, end []byte) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.calls.Done()
	if end != nil && bytes.Compare(start, end) >= 0 {
		return nil
	}
	start, end = bytes.Clone(start), bytes.Clone(end) // the work may outlive a failed call
	err := s.fuse.run(func() error {
		s.purging.Lock()
		defer s.purging.Unlock()
		if err := s.folder.wipeWALs(s.db.Flush); err != nil {
			return err
		}
		if err := s.compact(start, end); err != nil {
			return err
		}
		if err := s.awaitRemovals(); err != nil {
			return err
		}
		return syncAndClose(s.folder.OpenDir(s.folder.dir))
	})
	if err != nil {
		return fmt.Errorf("purge: %w", classify(err))
	}
	return nil
}

// compact merges the tables of a range, which drops the values that others hide.
func (s *Store) compact(start, end []byte) error {
	// Pebble fixes the depth of a compaction when it starts, and meanwhile another
	// may carry an old value below that. So go again if the range has sunk.
	for done := -1; ; {
		depth, limit, err := s.extent(start, end)
		if err != nil || depth <= done {
			return err
		}
		if err := s.db.Compact(s.fuse.ctx, start, limit, false); err != nil {
			return err
		}
		done = depth
	}
}

// extent returns the deepest level with a table in a range, or -1, and an end
// for the range that is not nil.
func (s *Store) extent(start, end []byte) (depth int, limit []byte, err error) {
	levels, err := s.db.SSTables()
	depth, limit = -1, end
	for level, tables := range levels {
		for _, t := range tables {
			first, last := t.Smallest.UserKey, t.Largest.UserKey
			if bytes.Compare(last, start) < 0 || end != nil && bytes.Compare(first, end) >= 0 {
				continue
			}
			depth = level
			if end == nil && bytes.Compare(last, limit) >= 0 {
				limit = append(bytes.Clone(last), 0)
			}
		}
	}
	return depth, limit, err
}

// awaitRemovals waits until each table now in the folder is in use or gone.
// Pebble removes a table in the background, once no reader needs it.
func (s *Store) awaitRemovals() error {
	waiting, err := s.folder.list(".sst")
	for pause := time.Millisecond; err == nil; pause = min(2*pause, 100*time.Millisecond) {
		if waiting, err = s.obsolete(waiting); err != nil || len(waiting) == 0 {
			break
		}
		time.Sleep(pause)
		err = s.fuse.err()
	}
	return err
}

// obsolete returns those of the tables that are in the folder but not in use.
func (s *Store) obsolete(paths []string) ([]string, error) {
	if err := s.folder.retryRemovals(); err != nil {
		return nil, err
	}
	levels, err := s.db.SSTables()
	if err != nil {
		return nil, err
	}
	present, err := s.folder.list(".sst")
	idle := make(map[string]bool, len(present))
	for _, path := range present {
		idle[path] = true
	}
	for _, t := range slices.Concat(levels...) {
		delete(idle, s.folder.PathJoin(s.folder.dir, t.BackingSSTNum.String()+".sst"))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !idle[path] }), err
}
