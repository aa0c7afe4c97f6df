package verify

import (
	"context"
	"fmt"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt/ledger"
)

// A View is a log as its newest checkpoint shows it, for those who follow a
// log as it grows. It asks for no quorum: to audit, call [Trust.Log].
// It is not safe for concurrent use.
//
// Its errors are an [*Invalid] for bad evidence. Any other means that the log
// could not be read.
type View struct {
	Checkpoint *Checkpoint

	trust *Trust
	src   tile.Source
	tree  *tree // nil until it is needed
}

// View reads a log's checkpoint and checks the signatures on it.
func (t *Trust) View(ctx context.Context, src tile.Source) (*View, error) {
	cp, err := t.readCheckpoint(ctx, src, tile.CheckpointPath)
	if err != nil {
		return nil, err
	}
	return &View{Checkpoint: cp, trust: t, src: src}, nil
}

func (t *Trust) readCheckpoint(ctx context.Context, src tile.Source, path string) (*Checkpoint, error) {
	file, err := src.Read(ctx, path)
	if damaged(err) {
		return nil, asInvalid(failure(Malformed, "%v", err))
	} else if err != nil {
		return nil, err
	}
	bad := new(Invalid)
	return unlessInvalid(t.parseCheckpoint("the log's /"+path, file, bad), bad)
}

func (v *View) open(ctx context.Context) (err error) {
	if v.tree == nil {
		v.tree, err = openTree(ctx, v.src, v.Checkpoint.Checkpoint)
	}
	return err
}

// Extends checks that the log still has all that it signed for in older.
// Failures call that checkpoint what.
func (v *View) Extends(ctx context.Context, older *Checkpoint, what string) error {
	return asInvalid(v.extends(ctx, older, what))
}

func (v *View) extends(ctx context.Context, older *Checkpoint, what string) error {
	const keep = "keep both checkpoints: the log signed them both"
	cp := v.Checkpoint
	root := cp.Root
	switch {
	case older.Origin != cp.Origin:
		return failure(CheckpointInvalid, "%s is of log %s, not %s", what, text.Quote(older.Origin), text.Quote(cp.Origin))
	case older.Size > cp.Size:
		return failure(LogTruncated, "the log shows %d entries, but %s has %d", cp.Size, what, older.Size).
			hint("unless this is an old copy, entries were dropped; " + keep)
	case older.Size < cp.Size:
		err := v.open(ctx)
		if err != nil {
			return err
		}
		if root, err = v.tree.rootAt(ctx, older.Size); err != nil {
			return err
		}
	}
	if root != older.Root {
		return failure(LogForked, "the log's first %d entries are not those of %s", older.Size, what).
			hint("the history was rewritten; " + keep)
	}
	return nil
}

// Replay audits the entries that l lacks, applies them to it, and passes them
// to each in order. l must be empty, or come from a checkpoint that v extends.
// If the log could not be read, l is left where a later call can go on.
func (v *View) Replay(ctx context.Context, l *ledger.Ledger, each func(*Entry) error) error {
	if l.Size > v.Checkpoint.Size {
		return fmt.Errorf("the ledger has %d entries, and the log only %d", l.Size, v.Checkpoint.Size)
	}
	if f := checkGate(v.Checkpoint); f != nil {
		return asInvalid(f)
	}
	return asInvalid(v.replay(ctx, l, &Audit{Checkpoint: v.Checkpoint}, LogOptions{Each: each}))
}
