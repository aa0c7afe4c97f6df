package witness

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gatelog/gatelog/log/store"
	"github.com/gatelog/gatelog/log/tile"
)

// The keys in the store.
const (
	ownerKey  = "owner" // the verifier key whose promises these are
	logPrefix = "log/"  // then the origin hash; the value is a record
	logEnd    = "log0"  // the first key past that prefix
)

// A record is a checkpoint as its log signed it, and the time of its cosignature.
type record struct {
	tile.Signed
	time time.Time
}

func (r record) encode() []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(r.time.Unix())), r.Note...)
}

func decodeRecord(value []byte) (record, error) {
	if len(value) < 8 {
		return record{}, errors.New("the record is cut short")
	}
	cp, err := tile.ParseCheckpoint(value[8:])
	return record{cp, time.Unix(int64(binary.BigEndian.Uint64(value)), 0)}, err
}

// state stores records. Those that arrive during one sync share the next.
type state struct {
	store store.Store

	mu      sync.Mutex
	waiting *group // the group that may still be joined

	committing sync.Mutex
	failed     chan struct{}
	failure    error // set before failed is closed
}

type group struct {
	batch store.Batch
	done  chan struct{}
	err   error
}

// put returns nil once r would survive a power loss.
func (s *state) put(id string, r record) error {
	s.mu.Lock()
	first := s.waiting == nil
	if first {
		s.waiting = &group{done: make(chan struct{})}
	}
	g := s.waiting
	g.batch.Set([]byte(logPrefix+id), r.encode())
	s.mu.Unlock()

	if first {
		s.commit(g)
	}
	<-g.done
	return g.err
}

func (s *state) commit(g *group) {
	defer close(g.done)
	s.committing.Lock()
	defer s.committing.Unlock()
	s.mu.Lock()
	s.waiting = nil
	s.mu.Unlock()

	if g.err = s.err(); g.err != nil {
		return
	}
	if err := s.store.Commit(&g.batch); err != nil {
		// The batch may or may not be on disk. Only a restart can tell.
		s.failure = fmt.Errorf("the witness stopped, because a write to its state failed: %w", err)
		g.err = s.failure
		close(s.failed)
	}
}

func (s *state) err() error {
	select {
	case <-s.failed:
		return s.failure
	default:
		return nil
	}
}

// records returns every record, by origin hash.
func (s *state) records() (map[string]record, error) {
	records := map[string]record{}
	err := s.store.Scan([]byte(logPrefix), []byte(logEnd), func(key, value []byte) error {
		r, err := decodeRecord(value)
		if err != nil {
			return fmt.Errorf("the state of %s is damaged: %w", key, err)
		}
		records[string(key[len(logPrefix):])] = r
		return nil
	})
	return records, err
}

func (s *state) close() error {
	closeErr := s.store.Close()
	if err := s.err(); err != nil {
		return err
	}
	return closeErr
}
