package witness

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/keys/durable"
	"github.com/gatelog/gatelog/log/keys/openssh"
	"github.com/gatelog/gatelog/witness/cosig"
)

// seedPrefix starts the file of an ML-DSA-44 key, for which OpenSSH has no format.
const seedPrefix = "PRIVATE+KEY+ML-DSA-44+"

// newKey returns the key that o asks for, and a function that saves it.
func newKey(o Options) (*cosig.Key, func(path string) error, error) {
	var (
		seed   [32]byte
		signer *cosig.Signer
		save   func(path string) error
		err    error
	)
	rand.Read(seed[:])
	switch algorithm := strings.ToLower(cmp.Or(o.Algorithm, "ed25519")); {
	case algorithm == "ed25519" && o.AgentKey == "":
		private := keys.FromSeed(seed)
		signer, err = cosig.NewEd25519(o.Name, private)
		save = func(path string) error { return openssh.Write(path, private, nil, o.Name) }
	case algorithm == "ed25519":
		var public keys.Public
		if public, err = openssh.ReadPublic(o.AgentKey); err != nil {
			return nil, nil, err
		}
		key, err := cosig.ParseKey(keys.RawVKey{Name: o.Name, Type: keys.TypeCosigEd25519, Key: public[:]}.String())
		return key, func(path string) error { return durable.Create(path+".pub", []byte(public.String()+"\n"), 0o644) }, err
	case algorithm != "ml-dsa-44":
		err = fmt.Errorf("unknown algorithm %q: want ed25519 or ml-dsa-44", o.Algorithm)
	case o.AgentKey != "":
		err = errors.New("ssh-agent cannot hold an ML-DSA-44 key")
	default:
		signer, err = cosig.NewMLDSA44(o.Name, seed)
		save = func(path string) error {
			return durable.Create(path, fmt.Appendf(nil, "%s%x\n", seedPrefix, seed), 0o600)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	return signer.Key(), save, nil
}

// loadSigner returns the signer for key that [newKey] saved at path.
func loadSigner(path string, key *cosig.Key) (signer *cosig.Signer, err error) {
	if key.Type() == keys.TypeCosigMLDSA44 {
		signer, err = loadMLDSA44(path, key.Name())
	} else {
		signer, err = loadEd25519(path, key.Name())
	}
	if err != nil {
		return nil, err
	}
	if signer.Key().String() != key.String() {
		return nil, fmt.Errorf("%s is not the key that this witness was set up with", path)
	}
	return signer, nil
}

func loadEd25519(path, name string) (*cosig.Signer, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		path += ".pub"
	}
	signer, err := openssh.Open(path, nil)
	if err != nil {
		return nil, err
	}
	return cosig.NewEd25519(name, signer)
}

func loadMLDSA44(path, name string) (*cosig.Signer, error) {
	line, err := readLine(path)
	if err != nil {
		return nil, err
	}
	encoded, found := strings.CutPrefix(line, seedPrefix)
	seed, err := hex.DecodeString(encoded)
	if !found || err != nil || len(seed) != 32 {
		return nil, fmt.Errorf("%s is not an ML-DSA-44 private key", path)
	}
	return cosig.NewMLDSA44(name, [32]byte(seed))
}
