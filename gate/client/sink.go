package client

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/log/tile"
)

// A Sink takes the files of an export, by paths with forward slashes.
type Sink func(path string, data []byte) error

// Folder returns a sink that writes into dir, for its owner's eyes only, since
// disclosures hold what agents sent.
func Folder(dir string) Sink {
	made := ""
	return func(path string, data []byte) error {
		path = filepath.Join(dir, filepath.FromSlash(path))
		if parent := filepath.Dir(path); parent != made {
			if err := os.MkdirAll(parent, 0o700); err != nil {
				return err
			}
			made = parent
		}
		return os.WriteFile(path, data, 0o600)
	}
}

// SaveLog is [Reader.ExportLog] into a folder, or into a new zip file if path
// ends in .zip. A folder may hold an earlier export of the same history, and
// nothing else.
func (r *Reader) SaveLog(ctx context.Context, checkpoint tile.Signed, disclosures bool, path string) error {
	export := func(sink Sink) error { return r.ExportLog(ctx, checkpoint, disclosures, sink) }
	if strings.EqualFold(filepath.Ext(path), ".zip") {
		return writeZip(path, export)
	}
	if err := r.checkFolder(ctx, checkpoint, disclosures, path); err != nil {
		return err
	}
	return export(Folder(path))
}

// checkFolder reports why an export must not go into dir, if it must not.
func (r *Reader) checkFolder(ctx context.Context, checkpoint tile.Signed, disclosures bool, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	ours := []string{tile.CheckpointPath, "tile", "policies"}
	if disclosures { // else someone might hand the folder on, thinking it free of them
		ours = append(ours, "disclosures")
	}
	for _, e := range entries {
		if !slices.Contains(ours, e.Name()) && !strings.HasPrefix(e.Name(), ".") {
			return fmt.Errorf("%s holds %s, which is no part of this export: choose a new folder", dir, text.Quote(e.Name()))
		}
	}
	note, err := text.ReadFile(filepath.Join(dir, tile.CheckpointPath), tile.MaxCheckpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// An export that the log no longer extends is evidence against it.
	if earlier, err := tile.ParseCheckpoint(note); err == nil && earlier.Origin == checkpoint.Origin && earlier.Size <= checkpoint.Size {
		root, err := tile.RootAt(ctx, tile.HTTP(r.client.url, r.client.http, ""), earlier.Size)
		if err != nil || root == earlier.Root {
			return err
		}
	}
	return fmt.Errorf("%s holds an export that this one does not extend: keep it, and choose a new folder", dir)
}

func writeZip(path string, export func(Sink) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	archive, now := zip.NewWriter(f), time.Now()
	err = export(func(name string, data []byte) error {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: now})
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	})
	if err = errors.Join(err, archive.Close(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
