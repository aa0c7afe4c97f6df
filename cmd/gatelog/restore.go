package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/cmd/internal/cli"
	"github.com/gatelog/gatelog/cmd/internal/export"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/backup"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/gate/datadir"
	"github.com/gatelog/gatelog/gate/install"
	"github.com/gatelog/gatelog/log/keys"
	"github.com/gatelog/gatelog/log/tile"
	"github.com/gatelog/gatelog/receipt"
	"github.com/gatelog/gatelog/receipt/verify"
)

type restoreFlags struct {
	origin, dataKey, trust, policy string
	from, revoke, resources        []string
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore BACKUP [--dir DIR] --data-key FILE --origin NAME [--from DIR|ZIP|URL]",
		Short: "Set up a new gate that succeeds the one in a backup",
		Long: `Set up a new gate that succeeds the one in a backup. The old log is never
extended, since nobody can know what it acknowledged last. It is kept, readable,
in the new folder. The new gate has new keys, and is frozen until its admins
sign for what it carries over, with "gatelog accept".`,
		Args: cli.Args(1, 1),
	}
	var f restoreFlags
	folder, out, flags := addDir(cmd), cli.AddJSON(cmd), cmd.Flags()
	flags.StringVar(&f.dataKey, "data-key", "", "the `file` that was the old gate's keys/data")
	flags.StringVar(&f.origin, "origin", "", "the `name` of the new log, which no log has had")
	flags.StringArrayVar(&f.from, "from", nil, "an export or the published tiles, as a `folder`, zip file or URL, for what came after the backup; may be repeated")
	flags.StringVar(&f.trust, "trust", "", "the old gate's trust `file`, if you have a newer one than the backup's")
	flags.StringArrayVar(&f.revoke, "revoke", nil, "the `fingerprint` of a key that must not come back; may be repeated")
	flags.StringVar(&f.policy, "policy", "", "the `file` of the policy to start with (default: the one last in force)")
	flags.StringArrayVar(&f.resources, "resource", nil, "a resource that was protected after the backup, as `RESOURCE=PATTERN`; may be repeated")
	cli.Require(cmd, "data-key", "origin")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		dir, err := folder.dir()
		if err != nil {
			return err
		}
		r, err := f.read(args[0])
		if err != nil {
			return err
		}
		for _, name := range f.from {
			c, closeCopy, err := openCopy(name)
			if err != nil {
				return err
			}
			defer closeCopy()
			r.Copies = append(r.Copies, c)
		}
		ctx, stop := cli.UntilSignal(cmd)
		defer stop()
		restored, err := dir.Restore(ctx, r)
		if err != nil {
			return explainRestore(err)
		}
		return reportRestore(cmd, out, folder, restored)
	}
	return cmd
}

func (f *restoreFlags) read(path string) (r datadir.Restore, err error) {
	r = datadir.Restore{Backup: path, Origin: f.origin, Patterns: map[string]string{}, Revoke: make([]keys.Fingerprint, len(f.revoke))}
	r.DataKey, err = datadir.ReadDataKey(f.dataKey)
	if err == nil && f.trust != "" {
		r.Trust, err = text.ReadFile(f.trust, verify.MaxTrust)
	}
	if err == nil && f.policy != "" {
		r.Policy, err = text.ReadFile(f.policy, api.MaxRequest)
	}
	for i, fingerprint := range f.revoke {
		err = errors.Join(err, r.Revoke[i].UnmarshalText([]byte(fingerprint)))
	}
	for _, resource := range f.resources {
		id, pattern, _ := strings.Cut(resource, "=")
		r.Patterns[id] = pattern
	}
	return r, errors.Join(err, receipt.CheckOrigin(f.origin))
}

func openCopy(name string) (c backup.Copy, closeCopy func(), err error) {
	if c.Name = name; strings.Contains(name, "://") {
		c.Log, err = cli.OpenLog(name, "")
		return c, func() {}, err
	}
	e, err := export.Open(name)
	if err != nil {
		return c, nil, err
	}
	c.Log, c.Disclosures = tile.FS(e.Files), e.Disclosures
	return c, e.Close, nil
}

func explainRestore(err error) error {
	switch bad, invalid := errors.AsType[*verify.Invalid](err); {
	case errors.Is(err, backup.ErrDamaged):
		return cli.Refused(cli.Hint(err, "use another copy, or an earlier backup"))
	case errors.Is(err, backup.ErrWrongKey):
		return cli.Refused(cli.Hint(err, "--data-key is keys/data of the gate that was backed up"))
	case errors.Is(err, datadir.ErrPolicyLost):
		return cli.Hint(err, "give it, or another, with --policy")
	case errors.Is(err, datadir.ErrSetUp):
		return cli.Hint(err, "name a new one with --dir")
	case invalid && bad.Has(verify.UntrustedKey):
		return cli.Refused(cli.Hint(err, "if keys were rotated after the backup, give the newer trust file with --trust"))
	case invalid:
		return cli.Refused(err)
	case errors.Is(err, backup.ErrIncomplete):
		return cli.Hint(err, "a log that was published without its entries adds nothing: leave out that --from")
	}
	return err
}

func reportRestore(cmd *cobra.Command, out *cli.Output, folder *dirFlag, r *datadir.Restored) error {
	in := &client.Inheritance{Genesis: r.Genesis, Carried: r.Carried, Digest: r.Digest}
	recovered := r.Last.Size - r.BackedUp
	result := object{"inheritance": in, "backed_up": r.BackedUp, "recovered": recovered, "witnessed": r.Witnessed,
		"undisclosed": r.Undisclosed, "log_key": r.LogKey.String(), "quorum": r.Quorum.Describe()}
	if err := out.Print(result, "The old log has %d receipts from the backup and %d recovered, of which %d lack their action.\n%s",
		r.BackedUp, recovered, r.Undisclosed, describeInheritance(in)); err != nil {
		return err
	}
	if r.Genesis.Policy != r.Ledger.Policy {
		cmd.PrintErrf("That policy is NOT the one last in force, %v. The audit will say so.\n", r.Ledger.Policy)
	}
	if r.Witnessed != 0 && r.Witnessed < r.Last.Size {
		cmd.PrintErrf("Only its first %d receipts are known to be cosigned. The rest have the old gate's signature alone.\n", r.Witnessed)
	}
	cmd.PrintErrf(`Whatever came after %v is lost. A key revoked since then is back: restore again with --revoke.
The quorum is %s. If witnesses changed after the backup, restore again with --trust.
Next:
  each witness   gatelog-witness add-log --dir DIR %s
  you            gatelog serve%v
  the admins     gatelog accept%[4]v --key FILE
Agents need new tokens, and auditors and guards the new trust file.
`, r.Ledger.Now, r.Quorum.Describe(), install.Quote(r.LogKey.String()), folder)
	return nil
}

func describeInheritance(in *client.Inheritance) string {
	g := in.Genesis
	lines := []string{fmt.Sprintf("This gate succeeds %v. All runs, tokens, grants and approvals have ended. It carries over:", g.Predecessor),
		fmt.Sprintf("the policy with digest %v", g.Policy), fmt.Sprintf("that a change needs %v", g.Needs())}
	for _, admin := range g.Admins {
		lines = append(lines, admin.String())
	}
	for _, c := range in.Carried {
		lines = append(lines, c.String())
	}
	return fmt.Sprintf("%s\ndigest %v", strings.Join(lines, "\n  "), in.Digest)
}

func acceptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "accept --key FILE [--digest HEX]",
		Short: "Show what a restored gate carries over; with its digest, sign for that and unfreeze the gate",
		Args:  cli.NoArgs,
	}
	digest, out := cmd.Flags().String("digest", "", "the digest, in `hex`, of the list that you have read"), cli.AddJSON(cmd)
	connected(cmd, func(c *connection, _ []string) error {
		me, err := c.me()
		if err != nil {
			return err
		}
		switch in, err := me.Inheritance(cmd.Context()); {
		case err != nil:
			return err
		case in == nil:
			return cli.Refused(errors.New("this gate was not restored from a backup, so there is nothing to accept"))
		case *digest == "":
			cmd.PrintErrln("Nothing is signed yet. Revoke what must not come back, then run this again with --digest.")
			return out.Print(in, "%s", describeInheritance(in))
		case *digest != in.Digest.String():
			return cli.Refused(cli.Hint(errors.New("that is not the digest of what this gate carries over"), "run this without --digest to see it"))
		default:
			q, _, err := propose(c, api.Propose{Change: receipt.Change{Accept: &in.Digest}})
			if err != nil {
				return err
			}
			return second(c, out, q)
		}
	}).requireKey()
	return cmd
}
