package datadir

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/keys/durable"
	"github.com/gatelog/gatelog/log/keys/openssh"
)

// The names in keys/.
const (
	receiptKey = "receipt"
	logKey     = "log"
	dataKey    = "data"
)

func (d Dir) newKeys(origin string) (k gate.Keys, err error) {
	generate := func(name string) (keys.Signer, error) {
		key, err := keys.Generate(rand.Reader)
		if err != nil {
			return nil, err
		}
		return key, openssh.Write(d.Path(keysDir, name), key, nil, name+" key of "+origin)
	}
	var err1, err2 error
	k.Receipt, err1 = generate(receiptKey)
	k.Log, err2 = generate(logKey)
	rand.Read(k.Data[:])
	return k, errors.Join(err1, err2, durable.Create(d.Path(keysDir, dataKey), fmt.Appendf(nil, "%x\n", k.Data), 0o600))
}

// Keys reads the gate's secrets.
func (d Dir) Keys() (k gate.Keys, err error) {
	if k.Receipt, err = openssh.ReadPrivate(d.Path(keysDir, receiptKey)); err != nil {
		return gate.Keys{}, err
	}
	if k.Log, err = openssh.ReadPrivate(d.Path(keysDir, logKey)); err != nil {
		return gate.Keys{}, err
	}
	path := d.Path(keysDir, dataKey)
	line, err := text.ReadFile(path, 1024)
	if err != nil {
		return gate.Keys{}, err
	}
	data, err := hex.DecodeString(strings.TrimSpace(string(line)))
	if err != nil || len(data) != len(k.Data) {
		return gate.Keys{}, fmt.Errorf("%s: not %d hex digits", path, 2*len(k.Data))
	}
	k.Data = [32]byte(data)
	return k, nil
}
