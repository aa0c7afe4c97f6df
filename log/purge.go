package log

// Purge erases for good every value that an update which has returned deleted
// or overwrote under an application key with start <= key < end. A nil end means
// no bound. Updates go on meanwhile. It rewrites the range's part of the store,
// so purge many deletions at once, and never from within an update or a scan.
func (l *Log) Purge(start, end []byte) error {
	if err := l.Err(); err != nil {
		return err
	}
	return l.notice(l.store.Purge(appKey(nil, start), appEnd(end)))
}
