package plugins

import "errors"

// BadRecord is input that cannot become a tuple, or a tuple that an operation
// or sink cannot handle. The topology's on_error decides what happens to it.
type BadRecord struct {
	Where  string // such as "data/orders.csv:12"
	Cause  error  // names the field and the value, if there is one
	Record string // the input as it was, for a dead letter
}

func (b *BadRecord) Error() string { return b.Where + ": " + b.Cause.Error() }
func (b *BadRecord) Unwrap() error { return b.Cause }

// ErrInputChanged is returned by a replay that cannot give the same tuples
// again. That batch and the ones after it are then read anew.
var ErrInputChanged = errors.New("the input changed since the batch was first read")

type temporaryError struct{ error }

func (t temporaryError) Unwrap() error { return t.error }

// Temporary marks err as one that may pass, such as a lost connection. The work
// is retried with backoff; any other error stops the run.
func Temporary(err error) error { return temporaryError{err} }

// IsTemporary reports whether err, or an error that it wraps, came from Temporary.
func IsTemporary(err error) bool { return errors.As(err, new(temporaryError)) }
