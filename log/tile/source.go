package tile

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/gatelog/gatelog/canonical/text"
)

// MaxFile limits a file that a [Source] has beside the log's own, in bytes.
const MaxFile = 64 << 20

// A Source holds a log in the tlog-tiles layout. It is safe for concurrent
// use, and what it returns is untrusted.
type Source interface {
	// Read returns the file at a path such as "checkpoint" or "tile/0/000".
	// The error matches [fs.ErrNotExist] if there is none, and is a
	// [*text.TooLargeError] if the file is larger than one of its kind can be.
	Read(ctx context.Context, path string) ([]byte, error)
}

// FS returns the log at the root of fsys, such as a folder or a zip file.
func FS(fsys fs.FS) Source { return fsSource{fsys} }

type fsSource struct{ fsys fs.FS }

func (s fsSource) Read(ctx context.Context, path string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f, err := s.fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := readLimited(f, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func readLimited(r io.Reader, path string) ([]byte, error) {
	switch {
	case path == CheckpointPath:
		return text.ReadAll(r, MaxCheckpoint)
	case strings.HasPrefix(path, "tile/entries/"):
		return text.ReadAll(r, MaxBundle)
	case strings.HasPrefix(path, "tile/"):
		return text.ReadAll(r, Width*HashSize)
	default:
		return text.ReadAll(r, MaxFile)
	}
}
