package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gatelog/gatelog/canonical/text"
	"github.com/gatelog/gatelog/cmd/internal/cli"
	"github.com/gatelog/gatelog/cmd/internal/listen"
	"github.com/gatelog/gatelog/witness"
)

func serveCommand() *cobra.Command {
	var o listen.Options
	cmd := &cobra.Command{
		Use:   "serve --dir W --listen HOST:PORT",
		Short: "Cosign checkpoints over HTTP until stopped",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringVar(&o.Address, "listen", "127.0.0.1:7380", "the `HOST:PORT` to listen on")
	o.AddTLSFlags(cmd)
	return withDir(cmd, func(dir witness.Dir, _ []string) (err error) {
		ctx, stop := cli.UntilSignal(cmd)
		defer stop()
		w, err := dir.Open(logger(cmd))
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, w.Close()) }()
		listener, err := listen.Open(o)
		if err != nil {
			return err
		}
		go func() {
			select {
			case <-w.Failed():
				stop()
			case <-ctx.Done():
			}
		}()
		cmd.PrintErrf("Witness %s is listening on %s\n", text.Escape(w.Key().Name()), listener.URL())
		return listener.Serve(ctx, w.Handler())
	})
}
