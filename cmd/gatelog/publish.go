package main

import (
	"context"

	"github.com/gatelog/gatelog/gate/datadir"
)

// publish keeps the published log up to date, if there is one. The function that
// it returns publishes what is left and stops, and must come before the gate's Close.
func (s *server) publish(g *datadir.Instance) (stop func()) {
	settings := s.cfg.Publish
	p := g.Publisher(settings.Entries, settings.Policies)
	if p == nil {
		return func() {}
	}
	s.publisher.Store(p)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.Run(ctx, settings.Every())
	}()
	return func() { cancel(); <-done }
}
