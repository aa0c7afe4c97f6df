package openssh

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"

	"github.com/gatelog/gatelog/log/keys"
)

// Write saves key durably as path and path.pub, encrypted unless passphrase is
// empty. If either file exists it fails with [fs.ErrExist]. When it fails, it
// leaves nothing behind.
func Write(path string, key *keys.Private, passphrase []byte, comment string) (err error) {
	if strings.ContainsFunc(comment, unicode.IsControl) {
		return errors.New("a key's comment must be one line of plain text")
	}
	seed := key.Seed()
	var block *pem.Block
	if private := ed25519.NewKeyFromSeed(seed[:]); len(passphrase) == 0 {
		block, err = ssh.MarshalPrivateKey(private, comment)
	} else {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(private, comment, passphrase)
	}
	if err != nil {
		return err
	}
	public := strings.TrimSpace(key.Public().String()+" "+comment) + "\n"

	if err := create(path, pem.EncodeToMemory(block), 0o600); err != nil {
		return err
	}
	if err := create(path+".pub", []byte(public), 0o644); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	if err := syncDir(filepath.Dir(path)); err != nil {
		return errors.Join(err, os.Remove(path), os.Remove(path+".pub"))
	}
	return nil
}

func create(path string, data []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return hinted{fmt.Errorf("%s: %w", path, fs.ErrExist), "a key is never overwritten: choose another name"}
	} else if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
