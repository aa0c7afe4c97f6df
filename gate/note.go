package gate

import (
	"errors"

	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/log"
)

// A note is an agent's own words beside a receipt: a run's prompt, its reason
// for a call or for access, an outcome's output. It is masked before it is
// sealed, and nothing vouches for it.
type note []byte

func (g *Gate) newNote(what, words string, mask func(string) string) (note, error) {
	if words == "" {
		return nil, nil
	}
	if len(words) > api.MaxNote {
		return nil, ErrInvalid.with("%q is longer than the limit of %d bytes", what, api.MaxNote)
	}
	return g.vault.seal(mask(words)), nil
}

// Mask hides the secrets and personal data in text that a caller sent.
func (g *Gate) Mask(text string) string { return g.secrets.Mask(text) }

func (n note) keep(tx *log.Tx, index uint64) {
	if n != nil {
		tx.Set(stateKey(prefixNote, index), n)
	}
}

// note returns the words beside the receipt at index, if there are any.
func (g *Gate) note(index uint64) (words string, err error) {
	if err = g.loadBeside(prefixNote, index, &words); errors.Is(err, log.ErrNotFound) {
		return "", nil
	}
	return words, err
}
