package verify

import (
	"context"
	"io/fs"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/receipt"
)

// maxOpenBytes bounds the disclosures that are in memory together. One that is
// larger is there alone.
const maxOpenBytes = 16 << 20

// openBytes is shared by all workers of all audits, as their memory is.
var openBytes = semaphore.NewWeighted(maxOpenBytes)

// withDisclosure lends a file's content to use, once there is room for it.
func withDisclosure(fsys fs.FS, name string, use func([]byte)) error {
	f, err := fsys.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	size, known := text.Size(f)
	if !known || size > maxOpenBytes {
		size = maxOpenBytes
	}
	// No holder waits for anything but its own file, so this needs no deadline.
	if err := openBytes.Acquire(context.Background(), size); err != nil {
		return err
	}
	defer openBytes.Release(size)

	data, err := text.ReadAll(f, receipt.MaxDisclosure)
	if err != nil {
		return err
	}
	large := len(data) > maxOpenBytes
	use(data)
	if large {
		runtime.GC() // or the next would be allocated beside this one's remains
	}
	return nil
}
