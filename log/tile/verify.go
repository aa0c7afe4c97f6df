package tile

import (
	"errors"
	"fmt"

	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"
)

// VerifyInclusion checks that path leads from leaf, at index, to the root of cp.
func VerifyInclusion(leaf Hash, index uint64, path []Hash, cp Checkpoint) error {
	if index >= cp.Size {
		return errBeyond(index, cp.Size)
	}
	if proof.VerifyInclusion(rfc6962.DefaultHasher, index, cp.Size, leaf[:], byteSlices(path), cp.Root[:]) != nil {
		return fmt.Errorf("the path does not lead from entry %d to the root at size %d", index, cp.Size)
	}
	return nil
}

// VerifyConsistency checks that path shows older to be a prefix of newer.
func VerifyConsistency(older, newer Checkpoint, path []Hash) error {
	switch {
	case older.Origin != newer.Origin:
		return errors.New("the checkpoints are of different logs")
	case older.Size > newer.Size:
		return errShrinks(older.Size, newer.Size)
	case older.Size == 0 && older.Root != EmptyRoot, newer.Size == 0 && newer.Root != EmptyRoot:
		// From size 0, the library does not look at the roots.
		return ErrEmptyRoot
	}
	if proof.VerifyConsistency(rfc6962.DefaultHasher, older.Size, newer.Size, byteSlices(path), older.Root[:], newer.Root[:]) != nil {
		return fmt.Errorf("the proof does not show that the tree of size %d extends the tree of size %d", newer.Size, older.Size)
	}
	return nil
}

func byteSlices(path []Hash) [][]byte {
	s := make([][]byte, len(path))
	for i := range path {
		s[i] = path[i][:]
	}
	return s
}

func errBeyond(index, size uint64) error {
	return fmt.Errorf("a tree of size %d has no entry %d", size, index)
}

func errShrinks(oldSize, size uint64) error {
	return fmt.Errorf("a tree of size %d cannot extend one of size %d", size, oldSize)
}
