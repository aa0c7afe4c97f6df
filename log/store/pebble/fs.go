package pebble

import (
	"io"
	"os"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// fusedFS passes every change to the disk through a [fuse].
type fusedFS struct {
	vfs.FS
	fuse *fuse
}

// Lock does nothing. The [Store] holds the lock, so that it can release it
// when Pebble is parked.
func (fusedFS) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func (fs fusedFS) Create(name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	f := fs.open(func() (vfs.File, error) { return fs.FS.Create(name, c) })
	if base := fs.PathBase(name); strings.HasPrefix(base, "MANIFEST-") || strings.HasPrefix(base, "marker.") {
		// Pebble creates a manifest, creates a marker that names it and removes the old
		// marker, then syncs the folder once. A power loss must not reorder the three.
		return f, syncAndClose(fs.OpenDir(fs.PathDir(name)))
	}
	return f, nil
}

func (fs fusedFS) ReuseForWrite(from, to string, c vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.open(func() (vfs.File, error) { return fs.FS.ReuseForWrite(from, to, c) }), nil
}

func (fs fusedFS) OpenReadWrite(name string, c vfs.DiskWriteCategory, opts ...vfs.OpenOption) (vfs.File, error) {
	return fs.open(func() (vfs.File, error) { return fs.FS.OpenReadWrite(name, c, opts...) }), nil
}

func (fs fusedFS) OpenDir(name string) (vfs.File, error) {
	return fs.open(func() (vfs.File, error) { return fs.FS.OpenDir(name) }), nil
}

func (fs fusedFS) open(open func() (vfs.File, error)) vfs.File {
	f := &fusedFile{fuse: fs.fuse}
	fs.fuse.write(func() (err error) { f.File, err = open(); return err })
	return f
}

func (fs fusedFS) MkdirAll(dir string, perm os.FileMode) error {
	fs.fuse.write(func() error { return fs.FS.MkdirAll(dir, perm) })
	return nil
}

func (fs fusedFS) Link(from, to string) error {
	fs.fuse.write(func() error { return fs.FS.Link(from, to) })
	return nil
}

func (fs fusedFS) Rename(from, to string) error {
	fs.fuse.write(func() error { return fs.FS.Rename(from, to) })
	return nil
}

// Remove may fail without blowing the fuse: a file left over harms nothing.
func (fs fusedFS) Remove(name string) (err error) {
	fs.fuse.write(func() error { err = fs.FS.Remove(name); return nil })
	return err
}

func (fs fusedFS) RemoveAll(name string) (err error) {
	fs.fuse.write(func() error { err = fs.FS.RemoveAll(name); return nil })
	return err
}

func (fs fusedFS) Unwrap() vfs.FS { return fs.FS }

type fusedFile struct {
	vfs.File
	fuse *fuse
}

func (f *fusedFile) Write(p []byte) (n int, _ error) {
	f.fuse.write(func() (err error) { n, err = f.File.Write(p); return err })
	return n, nil
}

func (f *fusedFile) WriteAt(p []byte, offset int64) (n int, _ error) {
	f.fuse.write(func() (err error) { n, err = f.File.WriteAt(p, offset); return err })
	return n, nil
}

func (f *fusedFile) SyncTo(length int64) (full bool, _ error) {
	f.fuse.write(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, nil
}

func (f *fusedFile) Sync() error     { f.fuse.write(f.File.Sync); return nil }
func (f *fusedFile) SyncData() error { f.fuse.write(f.File.SyncData); return nil }
func (f *fusedFile) Close() error    { f.fuse.write(f.File.Close); return nil }
