package inspect

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/verify"
	"github.com/gatelog/gatelog/witness/client"
	"github.com/gatelog/gatelog/witness/quorum"
)

// An entry is a leaf of any log. Of one that is no receipt, only the size and hash are shown.
type entry struct {
	Index   *uint64          `json:"index,omitzero"`
	Summary string           `json:"summary"`
	Leaf    tile.Hash        `json:"leaf_hash"`
	KeyID   string           `json:"key_id,omitzero"`
	Receipt *receipt.Receipt `json:"receipt,omitzero"`
}

func newEntry(index *uint64, data []byte) entry {
	e := entry{Index: index, Leaf: tile.LeafHash(data)}
	if u, err := receipt.Parse(data); err != nil {
		e.Summary = fmt.Sprintf("%d bytes that are no receipt: %v", len(data), err)
	} else {
		e.Summary, e.KeyID, e.Receipt = u.Summary(), keyID(u.KeyID), &u.Receipt
	}
	return e
}

func keyID(id uint32) string { return fmt.Sprintf("%08x", id) }

func readReceipt(data []byte) (any, error) {
	_, err := receipt.Parse(data)
	return newEntry(nil, data), err
}

func readBundle(at *tile.Tile, data []byte) (any, error) {
	leaves, err := tile.ParseBundle(data)
	entries := make([]entry, len(leaves))
	for i, leaf := range leaves {
		if entries[i] = newEntry(nil, leaf); at != nil {
			entries[i].Index = new(at.Index*tile.Width + uint64(i))
		}
	}
	return map[string]any{"entries": entries}, err
}

func readHashes(at tile.Tile, data []byte) (any, error) {
	if len(data) != at.Width*tile.HashSize {
		return nil, fmt.Errorf("a tile of %d hashes has %d bytes, not %d", at.Width, at.Width*tile.HashSize, len(data))
	}
	var hashes []tile.Hash
	for hash := range slices.Chunk(data, tile.HashSize) {
		hashes = append(hashes, tile.Hash(hash))
	}
	return struct {
		Level  int         `json:"level"`
		Index  uint64      `json:"index"`
		Hashes []tile.Hash `json:"hashes"`
	}{at.Level, at.Index, hashes}, nil
}

type checkpoint struct {
	Origin     string    `json:"origin"`
	Size       uint64    `json:"size"`
	Root       tile.Hash `json:"root"`
	Extensions []string  `json:"extensions,omitempty"`
	// Signers are as NAME+ID, which is how their verifier keys start.
	Signers []string `json:"claimed_signers"`
}

func newCheckpoint(signed tile.Signed) (checkpoint, error) {
	body, signatures, err := keys.SplitNote(signed.Note)
	c := checkpoint{Origin: signed.Origin, Size: signed.Size, Root: signed.Root}
	for line := range strings.Lines(strings.TrimPrefix(string(body), string(signed.Body()))) {
		c.Extensions = append(c.Extensions, strings.TrimSuffix(line, "\n"))
	}
	for _, s := range signatures {
		c.Signers = append(c.Signers, s.Name+"+"+keyID(s.ID))
	}
	return c, err
}

func readCheckpoint(doc []byte) (any, error) {
	signed, err := tile.ParseCheckpoint(doc)
	if err != nil {
		return nil, err
	}
	return newCheckpoint(signed)
}

func readProof(doc []byte) (any, error) {
	p, err := tile.ParseProof(doc)
	if err != nil {
		return nil, err
	}
	c, err := newCheckpoint(p.Checkpoint)
	return struct {
		entry
		Path       []tile.Hash `json:"path"`
		Checkpoint checkpoint  `json:"checkpoint"`
	}{newEntry(&p.Index, p.Extra), p.Path, c}, err
}

func readRequest(doc []byte) (any, error) {
	r, err := client.ParseRequest(doc)
	if err != nil {
		return nil, err
	}
	c, err := newCheckpoint(r.Checkpoint)
	return struct {
		OldSize    uint64      `json:"old_size"`
		Proof      []tile.Hash `json:"consistency_proof"`
		Checkpoint checkpoint  `json:"checkpoint"`
	}{r.OldSize, r.Proof, c}, err
}

type action struct {
	Hash       receipt.Hash   `json:"action_hash"`
	Disclosure jsontext.Value `json:"disclosure"`
}

func readAction(doc []byte) (any, error) {
	a, err := receipt.ParseDisclosure(doc)
	if err != nil {
		return nil, err
	}
	disclosure, err := a.Disclosure()
	return action{a.Hash(), disclosure}, err
}

// A key is a line of a trust file, or a key by itself.
type key struct {
	Name        string           `json:"name,omitzero"`
	Key         string           `json:"key"`
	Fingerprint keys.Fingerprint `json:"fingerprint,omitzero"`
	Roles       []string         `json:"roles,omitempty"`
	URL         string           `json:"url,omitzero"`
	RetiredAt   string           `json:"retired_at,omitzero"`
}

var verifierKey = lazy(`^\S+\+[0-9a-f]{8}\+\S+\n$`)

func readPublicKey(doc []byte) (any, error) {
	if verifierKey().Match(doc) {
		vkey, err := keys.ParseRawVKey(strings.TrimSpace(string(doc)))
		return key{Name: vkey.Name, Key: vkey.String()}, err
	}
	public, err := keys.ParsePublic(string(doc))
	return key{Key: public.String(), Fingerprint: public.Fingerprint()}, err
}

func readTrust(doc []byte) (any, error) {
	if _, err := verify.ParseTrust(doc); err != nil {
		return nil, err
	}
	type pin struct {
		Origin string `json:"origin"`
		Leaf   string `json:"leaf_hash"`
	}
	var t struct {
		Logs      []key  `json:"logs,omitempty"`
		Gates     []key  `json:"gates,omitempty"`
		Geneses   []pin  `json:"geneses,omitempty"`
		Approvers []key  `json:"approvers,omitempty"`
		Witnesses []key  `json:"witnesses,omitempty"`
		Quorum    string `json:"quorum"`
	}
	// ParseTrust has vouched for the number of fields on each line.
	policy, err := quorum.Parse(doc, func(f []string) error {
		switch f[0] {
		case "gate":
			t.Gates = append(t.Gates, key{Key: f[1], RetiredAt: strings.Join(f[2:], "")})
		case "genesis":
			t.Geneses = append(t.Geneses, pin{f[1], f[2]})
		case "approver":
			a, err := verify.ParseApprover([4]string(f[1:]))
			t.Approvers = append(t.Approvers, key{Name: f[1], Key: f[2] + " " + f[3], Fingerprint: a.Fingerprint(),
				Roles: strings.Split(f[4], ","), RetiredAt: strings.Join(f[5:], "")})
			return err
		default:
			return fmt.Errorf("a %q line cannot be shown", f[0])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, l := range policy.Logs {
		t.Logs = append(t.Logs, key{Key: l.Key.String(), URL: l.URL, RetiredAt: retiredAt(l.Retired)})
	}
	for _, w := range policy.Witnesses {
		t.Witnesses = append(t.Witnesses, key{Name: w.Name, Key: w.VKey, URL: w.URL})
		for _, former := range w.Former {
			t.Witnesses = append(t.Witnesses, key{Name: w.Name, Key: former.String(), RetiredAt: retiredAt(former.Retired)})
		}
	}
	t.Quorum = policy.Describe()
	return t, nil
}

func retiredAt(index uint64) string {
	if index == 0 {
		return ""
	}
	return strconv.FormatUint(index, 10)
}
