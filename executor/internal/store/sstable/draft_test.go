package sstable

import (
	"errors"
	"testing"
)

func TestADraftThatNeedsAFileIsNotMade(t *testing.T) {
	failure := errors.New("failure")
	for name, test := range map[string]struct {
		write func(*Writer) error
		made  bool
		err   error
	}{
		"fits":      {write: func(w *Writer) error { return w.Add([]uint64{1}, make([]byte, 10)) }, made: true},
		"too large": {write: func(w *Writer) error { return w.AddRange(1, 2, 1, make([]byte, 11)) }},
		"attaches": {write: func(w *Writer) error {
			_, err := w.Attach([]byte("a"))
			return err
		}},
		"fails": {write: func(*Writer) error { return failure }, err: failure},
	} {
		if made, err := new(Draft).Make(10, test.write); made != test.made || !errors.Is(err, test.err) {
			t.Errorf("%s: got %v, %v", name, made, err)
		}
	}
}
