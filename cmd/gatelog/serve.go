package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/gatelog/gatelog/cmd/internal/cli"
	"github.com/gatelog/gatelog/cmd/internal/listen"
	"github.com/gatelog/gatelog/cmd/internal/telemetry"
	"github.com/gatelog/gatelog/cmd/internal/terminal"
	"github.com/gatelog/gatelog/gate/datadir"
	"github.com/gatelog/gatelog/log"
	"github.com/gatelog/gatelog/log/publish"
	"github.com/gatelog/gatelog/log/store/pebble"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [--dir DIR] [--listen HOST:PORT]",
		Short: "Run a gate until stopped",
		Long:  "Run a gate until stopped. Flags override the folder's gatelog.toml.",
		Args:  cli.NoArgs,
	}
	var flags listen.Options
	folder := addDir(cmd)
	cmd.Flags().StringVar(&flags.Address, "listen", "", "the `HOST:PORT` to listen on (default: listen in gatelog.toml, at first "+datadir.DefaultListen+")")
	flags.AddTLSFlags(cmd)
	reporting := telemetry.AddFlags(cmd)
	advertise := cmd.Flags().String("advertise", "", "the `URL` at which gates that share a database reach this one (default: where it listens)")
	cmd.RunE = func(*cobra.Command, []string) error {
		dir, err := folder.dir()
		if err != nil {
			return err
		}
		if dir.Remnant() == "" && terminal.Open() != nil {
			err = newSetup().run(cmd, dir, folder)
		} else {
			_, err = folder.existing()
		}
		if err != nil {
			return err
		}
		switch err := serve(cmd, dir, flags, reporting, *advertise); {
		case errors.Is(err, datadir.ErrLogGone), errors.Is(err, datadir.ErrPartial):
			return cli.Hint(err, `put back what is missing, or start over in another folder with "gatelog init"`)
		case errors.Is(err, log.ErrWrongKey):
			return cli.Hint(err, "the origin in %s, and the keys, must be those that the gate was set up with", datadir.ConfigFile)
		case errors.Is(err, log.ErrCorrupt):
			return cli.Hint(err, `see what is damaged with "gatelog fsck%v"`, folder)
		case errors.Is(err, datadir.ErrTwoLogs):
			return cli.Hint(err, `"gatelog migrate%v --database URL" moves the log, or finishes moving it`, folder)
		case errors.Is(err, pebble.ErrLocked):
			return cli.Hint(err, "this gate is already running")
		default:
			return err
		}
	}
	return cmd
}

// A server is one run of serve.
type server struct {
	cmd         *cobra.Command
	dir         datadir.Dir
	cfg         *datadir.Config
	logger      *slog.Logger
	listener    *listen.Listener
	front       *front
	reporting   *telemetry.Flags
	withdrawURL func() error

	// These are nil while another process leads.
	gate      atomic.Pointer[datadir.Instance]
	publisher atomic.Pointer[publish.Publisher]
}

func serve(cmd *cobra.Command, dir datadir.Dir, flags listen.Options, reporting *telemetry.Flags, advertise string) error {
	ctx, stop := cli.UntilSignal(cmd)
	defer stop()
	allowForSyncs()
	if err := dir.CheckWhole(); err != nil {
		return err
	}
	cfg, err := dir.Config()
	if err != nil {
		return err
	}
	s := &server{cmd: cmd, dir: dir, cfg: cfg, reporting: reporting}
	if s.logger, err = reporting.Logger(); err != nil {
		return err
	}
	slog.SetDefault(s.logger)                  // for libraries
	if _, err := dir.Target(cfg); err != nil { // now, and not only when this gate first leads
		return err
	}
	options := listen.Options{
		Address:     cmp.Or(flags.Address, cfg.Listen),
		CertFile:    cmp.Or(flags.CertFile, cfg.TLSCert),
		KeyFile:     cmp.Or(flags.KeyFile, cfg.TLSKey),
		BehindProxy: flags.BehindProxy || cfg.BehindProxy,
		Logger:      s.logger,
	}
	if cfg.Database != "" {
		return s.serveShared(ctx, options, advertise)
	}
	g, err := dir.Open(ctx, cfg, s.logger)
	if err != nil {
		return err
	}
	ran := false
	err = s.listen(options, func() error {
		ran = true
		return s.run(ctx, g, s.answer)
	})
	if !ran {
		err = errors.Join(err, g.Close())
	}
	return err
}

// listen has the port open while fn runs.
func (s *server) listen(options listen.Options, fn func() error) (err error) {
	if s.listener, err = listen.Open(options); err != nil {
		return err
	}
	defer s.listener.Close()
	if s.front, err = s.newFront(options.BehindProxy); err != nil {
		return err
	}
	if s.withdrawURL, err = s.dir.HoldURL(s.listener.URL()); err != nil {
		return err
	}
	return errors.Join(fn(), s.withdrawURL())
}

// run has use answer for a gate until ctx ends or the gate stops, and then closes the gate.
func (s *server) run(ctx context.Context, g *datadir.Instance, use func(context.Context, http.Handler) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-g.Done() // a fault of the disk stops the gate, and Close says which
		stop()
	}()
	var background sync.WaitGroup
	background.Go(func() { s.front.announce(ctx, g) })
	endNotices := announceRequests(ctx, s.cmd, s.dir, g)
	endPublishing := s.publish(g)
	s.gate.Store(g)
	handler, endTasks := s.front.handler(g)
	err := use(ctx, handler)
	s.gate.Store(nil)
	stop()
	endTasks()
	endPublishing()
	endNotices()
	background.Wait()
	return errors.Join(err, g.Close())
}

// answer serves handler on the port until ctx ends.
func (s *server) answer(ctx context.Context, handler http.Handler) error {
	var background sync.WaitGroup
	defer background.Wait()
	drained, handler := s.reporting.Serve(ctx, telemetry.Service{Prefix: "gatelog", Metrics: s.metrics, Limits: gateLimits(), Handler: handler, Logger: s.logger})
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(drained, func() {
		_ = s.withdrawURL() // before another program can have the port; listen reports its error
		cancel()
	})
	if twin := s.front.twin; twin != nil {
		background.Go(func() {
			if err := twin.Serve(ctx, handler); err != nil {
				s.logger.Error("localhost's other address is no longer served", "cause", err)
			}
		})
	}
	s.reporting.Listening(s.logger, "Gate", s.cfg.Origin, s.listener.URL(), s.front.String())
	return s.listener.Serve(ctx, handler)
}
