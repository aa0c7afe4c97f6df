package log

import "context"

// Await returns nil once the log has at least size durable entries.
func (l *Log) Await(ctx context.Context, size uint64) error {
	for h := l.head.Load(); h.Size < size; h = l.head.Load() {
		select {
		case <-h.superseded:
		case <-l.Done():
			return l.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// publish makes h the durable head, and wakes those who await one.
func (l *Log) publish(h *head) {
	h.superseded = make(chan struct{})
	if old := l.head.Swap(h); old != nil {
		close(old.superseded)
	}
}
