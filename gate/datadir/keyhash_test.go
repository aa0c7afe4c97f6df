package datadir

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/gatelog/gatelog/gate"
	"github.com/gatelog/gatelog/gate/policy"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/receipt"
)

func TestInitPutsKeyHashInOrigin(t *testing.T) {
	d := Dir(t.TempDir())
	admin := receipt.Approver{Person: "dana", Roles: []string{receipt.Admin}, Key: keys.FromSeed([32]byte{1}).Public()}
	charter := gate.Charter{Admins: []receipt.Approver{admin}, Threshold: 1, Policy: policy.Default, Agent: "agent"}
	if err := d.Init("sigsum.org/v1/tree/{keyhash}", charter); err != nil {
		t.Fatal(err)
	}
	cfg, err := d.Config()
	if err != nil {
		t.Fatal(err)
	}
	k, err := d.Keys()
	if err != nil {
		t.Fatal(err)
	}
	public := k.Log.Public()
	if want := fmt.Sprintf("sigsum.org/v1/tree/%x", sha256.Sum256(public[:])); cfg.Origin != want {
		t.Errorf("origin is %s, want %s", cfg.Origin, want)
	}
	g, err := d.Open(t.Context(), cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := g.Close(); err != nil {
		t.Fatal(err)
	}
}
