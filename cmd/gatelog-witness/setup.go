package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/cmd/internal/cli"
	"github.com/gatelog/gatelog/witness"
)

func initCommand() *cobra.Command {
	var o witness.Options
	cmd := &cobra.Command{
		Use:   "init --dir W --name NAME",
		Short: "Set up a witness and print its verifier key",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringVar(&o.Name, "name", "", "the witness's public `name`, such as witness.example.com/w1")
	cmd.Flags().StringVar(&o.Algorithm, "algorithm", "ed25519", "ed25519 or ml-dsa-44")
	cmd.Flags().StringVar(&o.AgentKey, "key", "", "sign through ssh-agent, with the key in this .pub `file`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cli.Require(cmd, "name")
	return withDir(cmd, func(dir witness.Dir, _ []string) error {
		key, err := dir.Init(o)
		if err != nil {
			return err
		}
		if *asJSON {
			return cli.PrintJSON(cmd.OutOrStdout(), map[string]string{"name": key.Name(), "vkey": key.String()})
		}
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), key); err != nil {
			return err
		}
		cmd.PrintErrf("Give this key to each log's operator, and add theirs with: gatelog-witness add-log --dir %s VKEY\n", dir)
		return nil
	})
}

func addLogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add-log --dir W VKEY",
		Short: "Witness a log, or accept another key for one",
		Args:  cobra.ExactArgs(1),
	}
	origin := cmd.Flags().String("origin", "", "the log's origin, if it is not the key's name")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return withDir(cmd, func(dir witness.Dir, args []string) error {
		added, err := dir.AddLog(strings.TrimSpace(args[0]), *origin)
		if err != nil {
			return err
		}
		if *asJSON {
			return cli.PrintJSON(cmd.OutOrStdout(), map[string]string{"origin": added})
		}
		cmd.PrintErrf("Witnessing %s.\n", text.Escape(added))
		return nil
	})
}

func removeLogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove-log --dir W ORIGIN|VKEY",
		Short: "Stop witnessing a log, or withdraw one of its keys",
		Args:  cobra.ExactArgs(1),
	}
	return withDir(cmd, func(dir witness.Dir, args []string) error {
		removed, err := dir.RemoveLog(strings.TrimSuffix(args[0], "\r"))
		if err != nil {
			return err
		}
		cmd.PrintErrf("Keys removed: %d. What was cosigned stays on record.\n", removed)
		return nil
	})
}
