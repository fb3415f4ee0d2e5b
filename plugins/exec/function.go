package exec

import (
	"context"
	"slices"
	"time"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

const tickKey = "topology.tick.tuple.freq.secs"

var functionType = plugins.FunctionType{
	Declaration: plugins.Declaration{
		Name: "exec",
		Doc:  "Runs a bolt that speaks Storm's multilang protocol, one process a task.",
		Options: slices.Concat(programOptions, []config.Field{
			{Name: "output", Shape: format.FieldOptions[0].Shape, Doc: "The name and type of each value that the program emits, in order."},
			{Name: "acks", Shape: config.Bool, Default: "true",
				Doc: "Whether the program acks its tuples. If not, it is done with one when it reads the next."},
		}),
	},
	Configure: func(def config.Value, input tuple.Schema) plugins.Function {
		f := &function{
			program: readProgram(def, def.Get("output")), input: input, acks: def.Get("acks").Bool(),
			tick: time.Duration(confNumber(def, tickKey) * float64(time.Second)),
		}
		if f.tick > 0 && !f.acks {
			def.Get("acks").Errorf("a program that is sent ticks must ack, or nothing tells when it is done with a tuple")
		}
		if f.program == nil {
			return nil
		}
		return f
	},
}

type function struct {
	*program
	input tuple.Schema
	acks  bool
	tick  time.Duration // or 0
}

func (f *function) Schema() tuple.Schema { return f.fields.Schema() }

func (f *function) OpenTask(ctx context.Context, env plugins.FunctionEnv) (plugins.FunctionTask, error) {
	if _, err := f.find(); err != nil {
		return nil, err
	}
	t := &functionTask{function: f, env: env}
	t.ctx, t.cancel = context.WithCancel(ctx)
	return t, nil
}

// functionTask starts its process for the first tuples, and again after a failure
// has been reported, so that one bad query does not break the next.
type functionTask struct {
	*function
	env    plugins.FunctionEnv
	ctx    context.Context
	cancel context.CancelFunc
	bolt   *bolt // or nil
}

func (t *functionTask) Apply(ctx context.Context, in *tuple.Chunk, out plugins.Results) error {
	for {
		if t.bolt == nil {
			t.bolt = startBolt(t.ctx, t.function, t.env)
		}
		c := newCall(ctx, in, out)
		select {
		case t.bolt.calls <- c:
			return <-c.done
		case <-ctx.Done():
			return ctx.Err()
		case <-t.bolt.ended:
		}
		err := t.bolt.unreported
		t.bolt = nil
		if err != nil {
			return err
		}
	}
}

func (t *functionTask) Close() error {
	t.cancel()
	if t.bolt != nil {
		<-t.bolt.ended
	}
	return nil
}
