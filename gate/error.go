package gate

import "fmt"

// A Class is a kind of [Error], to be matched with errors.Is.
type Class string

// The classes of error. A denied or held call is an answer, not an error.
const (
	ErrInvalid         Class = "invalid input"
	ErrUnauthenticated Class = "no valid credential"
	ErrForbidden       Class = "not for this credential"
	ErrNotFound        Class = "not found"
	ErrGone            Class = "no longer kept"
	ErrConflict        Class = "does not fit the gate's state"
	ErrKeyReused       Class = "idempotency key reused"
	ErrUnavailable     Class = "unavailable"
)

func (c Class) Error() string { return string(c) }

func (c Class) with(format string, args ...any) *Error {
	return &Error{class: c, message: fmt.Sprintf(format, args...)}
}

// An Error is a refusal whose text is fit for the caller to see.
type Error struct {
	class         Class
	message, next string
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.class }

// Hint returns the caller's next step, if there is one.
func (e *Error) Hint() string { return e.next }

func (e *Error) hint(format string, args ...any) *Error {
	e.next = fmt.Sprintf(format, args...)
	return e
}
