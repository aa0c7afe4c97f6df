package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/gate/api"
	"github.com/gatelog/gatelog/gate/client"
)

func pendingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pending [REQUEST]",
		Short: "List the requests that wait for approval, or show one whole",
		Args:  cobra.MaximumNArgs(1),
	}
	out := addJSON(cmd)
	connected(cmd, func(c *connection, args []string) error {
		reader, err := c.reader()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return listPending(reader, out)
		}
		q, err := fetchRequest(cmd, reader, args[0])
		if err != nil {
			return err
		}
		asJSON, err := requestJSON(q)
		if err != nil {
			return err
		}
		shown, err := showRequest(q)
		if err != nil {
			return err
		}
		return out.print(asJSON, "%s", shown)
	}).addKey().addToken()
	return cmd
}

func fetchRequest(cmd *cobra.Command, reader *client.Reader, arg string) (*client.Request, error) {
	var id api.ID
	if err := id.UnmarshalText([]byte(arg)); err != nil {
		return nil, err
	}
	return reader.Request(cmd.Context(), id)
}

func listPending(reader *client.Reader, out *output) error {
	var listed []object
	table := tabwriter.NewWriter(out.cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "REQUEST\tFROM\tNEEDS\tTIME LEFT\tWHAT")
	count := 0
	err := reader.Pending(out.cmd.Context(), func(q *client.Request) error {
		count++
		if out.json {
			asJSON, err := requestJSON(q)
			listed = append(listed, asJSON)
			return err
		}
		var from string
		if q.Action != nil {
			from = q.Receipt.Actor.Agent
		} else {
			from = q.Receipt.Proposal.Proposer
		}
		_, err := fmt.Fprintf(table, "%v\t%s\t%v\t%v\t%s\n", q.ID, from, q.Needs, timeLeft(q), q.Title())
		return err
	})
	switch {
	case err != nil:
		return err
	case out.json:
		return out.print(object{"requests": listed}, "")
	case count == 0:
		out.cmd.PrintErrln(nothingPending)
		return nil
	}
	return table.Flush()
}

const nothingPending = "Nothing waits for approval."

func timeLeft(q *client.Request) time.Duration {
	return max(time.Until(q.Expires.Std()).Truncate(time.Second), 0)
}

func requestJSON(q *client.Request) (object, error) {
	o := object{"request": q.ID, "state": q.State, "needs": q.Needs, "approved_by": q.ApprovedBy, "expires": q.Expires, "action_hash": q.Hash}
	if q.Action == nil {
		o["proposer"], o["change"] = q.Receipt.Proposal.Proposer, q.Receipt.Proposal.Change
		return o, nil
	}
	disclosure, err := q.Action.Disclosure()
	o["actor"], o["action"] = q.Receipt.Actor, jsontext.Value(disclosure)
	return o, err
}

// showRequest returns all that a person signs for when they answer q.
func showRequest(q *client.Request) (_ string, err error) {
	var b strings.Builder
	fmt.Fprintf(&b, "Request %v at %s\n", q.ID, q.Receipt.Origin)
	var body []string
	if q.Action != nil {
		fmt.Fprintf(&b, "From %v\n", q.Receipt.Actor)
		fmt.Fprintf(&b, "Held by rule %s\n", strings.Join(q.Receipt.Decision.Rules, ", "))
		if body, err = q.Action.Show(); err != nil {
			return "", err
		}
	} else {
		fmt.Fprintf(&b, "From %s\n", q.Receipt.Proposal.Proposer)
		body = []string{q.Title()}
		for line := range strings.Lines(string(q.Policy)) {
			body = append(body, "| "+text.EscapeIndented(strings.TrimSuffix(line, "\n")))
		}
	}
	fmt.Fprintf(&b, "\n    %s\n\n", strings.Join(body, "\n    "))
	if len(body) > 20 {
		fmt.Fprintf(&b, "That was %d lines: scroll up to read all of them.\n", len(body))
	}
	fmt.Fprintf(&b, "Action hash %v\nNeeds %v; %s, with %v left", q.Hash, q.Needs, text.Escape(string(q.State)), timeLeft(q))
	if len(q.ApprovedBy) > 0 {
		fmt.Fprintf(&b, "; approved by %s", text.Escape(strings.Join(q.ApprovedBy, ", ")))
	}
	return b.String(), nil
}
