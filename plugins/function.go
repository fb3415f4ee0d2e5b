package plugins

import (
	"context"
	"io"
	"log/slog"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// FunctionType is a type of function, for the operation `function`.
//
// Configure is as for SpoutType, and is also given the fields that the operation's
// `input` picks. It is not called while a mistake elsewhere hides them.
//
// Unless Options has its own `output`, the user may rename the function's fields with that key.
type FunctionType struct {
	Declaration
	Configure func(def config.Value, input tuple.Schema) Function
}

// Function is a configured function that has opened nothing yet. It gives any number
// of results for each tuple, and is also either a PureFunction or a TaskFunction.
//
// A retry or a crash shows it tuples again. Only its results are exactly once.
type Function interface {
	// Schema returns the fields of a result, which are added to those of its tuple.
	Schema() tuple.Schema
}

// PureFunction remembers nothing between tuples, so it runs on all cores.
type PureFunction interface {
	Function
	// Apply is called from many goroutines at once. An error fails the batch.
	Apply(in *tuple.Chunk, out Results) error
}

// TaskFunction has one instance for each task, such as a process or a connection.
type TaskFunction interface {
	Function
	// OpenTask is called once for each task. The context lasts as long as the task.
	OpenTask(context.Context, FunctionEnv) (FunctionTask, error)
}

// FunctionEnv is what a run gives a function when opening one of its tasks.
type FunctionEnv struct {
	Name        string // of the stream
	Task, Tasks int    // Task counts from 0
	Log         *slog.Logger
}

// FunctionTask is one task of a TaskFunction. Calls of its methods do not overlap.
type FunctionTask interface {
	// Apply is given all the task's tuples of one batch, in input order. Batches come
	// in order too, retries aside. An error fails the batch; others may still follow.
	Apply(ctx context.Context, in *tuple.Chunk, out Results) error
	io.Closer
}

// Results takes what a function makes of a chunk, and is lent for the call. Rows may
// be dealt with in any order; the stream keeps the order of the input.
type Results interface {
	// Add starts a result for a row of the input. The caller appends one value to
	// each of the columns.
	Add(row int) []*tuple.Vector
	// Reject makes a row a bad record, for on_error to deal with, and drops its results.
	Reject(row int, cause error)
}

// Pure returns a PureFunction whose results have the given fields.
func Pure(fields tuple.Schema, apply func(in *tuple.Chunk, out Results) error) PureFunction {
	return pureFunction{fields, apply}
}

type pureFunction struct {
	fields tuple.Schema
	apply  func(*tuple.Chunk, Results) error
}

func (f pureFunction) Schema() tuple.Schema                     { return f.fields }
func (f pureFunction) Apply(in *tuple.Chunk, out Results) error { return f.apply(in, out) }
