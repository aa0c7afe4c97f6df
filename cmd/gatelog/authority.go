package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gatelog/gatelog/cmd/internal/cli"
	"github.com/gatelog/gatelog/cmd/internal/terminal"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
	"github.com/gatelog/gatelog/log/keys/durable"
	"github.com/gatelog/gatelog/receipt"
)

func enrolCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "enrol (NAME=FILE.pub --role ROLE | --agent NAME --out FILE) --key FILE",
		Short: "Enrol a person's key, or an agent",
		Long: `Enrol a person's key, or an agent. This proposes the change and approves it
with --key, which must be an admin's. It takes effect once enough admins have.`,
		Args: cobra.MaximumNArgs(1),
	}
	roles := cmd.Flags().StringSlice("role", nil, "a `role` that the key can approve for; may be repeated")
	agent := cmd.Flags().String("agent", "", "the `name` of a new agent")
	owner := cmd.Flags().String("owner", "", "the `person` who owns the agent (default: you)")
	tokenFile := cmd.Flags().String("out", "", "the `file` for the agent's token")
	cmd.MarkFlagsOneRequired("role", "agent")
	cmd.MarkFlagsRequiredTogether("agent", "out")
	cmd.MarkFlagsMutuallyExclusive("role", "agent")
	cmd.MarkFlagsMutuallyExclusive("role", "owner")
	out := addJSON(cmd)
	connected(cmd, func(c *connection, args []string) error {
		if (*agent == "") != (len(args) == 1) {
			return errors.New("enrol either a person, as NAME=FILE.pub with --role, or an --agent")
		}
		if *agent != "" {
			return proposeAgent(c, out, receipt.Agent{Name: *agent, Owner: *owner}, *tokenFile)
		}
		slices.Sort(*roles)
		approver, err := readApprover(args[0], slices.Compact(*roles))
		if err != nil {
			return err
		}
		return propose(c, out, api.Propose{Change: receipt.Change{Approver: &approver}})
	}).requireKey()
	return cmd
}

func policyCommand() *cobra.Command {
	set := &cobra.Command{Use: "set FILE --key FILE", Short: "Propose a policy, and approve it as an admin", Args: cobra.ExactArgs(1)}
	out := addJSON(set)
	connected(set, func(c *connection, args []string) error {
		policy, err := readPolicy(args[0])
		if err != nil {
			return err
		}
		return propose(c, out, api.SetPolicy(string(policy)))
	}).requireKey()

	show := &cobra.Command{Use: "show", Short: "Print the policy in force", Args: cobra.NoArgs}
	connected(show, func(c *connection, _ []string) error {
		reader, err := c.reader()
		if err != nil {
			return err
		}
		policies, err := reader.Policies(show.Context())
		if err != nil {
			return err
		}
		policy, err := reader.Policy(show.Context(), policies.Current)
		if err == nil {
			_, err = show.OutOrStdout().Write(policy)
		}
		return err
	}).addKey().addToken()
	return cli.Group("policy", "Show or change the gate's policy", set, show)
}

// propose proposes a change, and gives the proposer's approval.
func propose(c *connection, out *output, change api.Propose) error {
	admin, err := c.approver(terminal.Open())
	if err != nil {
		return err
	}
	q, _, err := admin.Propose(c.cmd.Context(), change)
	if err != nil {
		return err
	}
	return sendAnswer(out, admin, q, receipt.Approve, client.DefaultValidity)
}

// proposeAgent is propose for a new agent, whose token it saves before it approves.
func proposeAgent(c *connection, out *output, agent receipt.Agent, tokenFile string) error {
	admin, err := c.approver(terminal.Open())
	if err != nil {
		return err
	}
	// Claim the file first: other admins might approve a proposal whose token was lost.
	if err := durable.Create(tokenFile, nil, 0o600); errors.Is(err, fs.ErrExist) {
		return cli.Hint(fmt.Errorf("%s already exists", tokenFile), "a token is never overwritten: choose another name")
	} else if err != nil {
		return err
	}
	agent.Owner = cmp.Or(agent.Owner, admin.Self.Person)
	q, token, err := admin.Propose(c.cmd.Context(), api.Propose{Change: receipt.Change{Agent: &agent}})
	if err == nil {
		err = durable.Replace(tokenFile, []byte(token+"\n"), 0o600)
	}
	if err != nil {
		return errors.Join(err, os.Remove(tokenFile))
	}
	return sendAnswer(out, admin, q, receipt.Approve, client.DefaultValidity)
}
