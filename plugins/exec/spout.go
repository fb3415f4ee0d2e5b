package exec

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/tuple"
)

const maxPendingKey = "topology.max.spout.pending"

var spoutType = plugins.SpoutType{
	Declaration: plugins.Declaration{
		Name: "exec",
		Doc: "Runs a spout that speaks Storm's multilang protocol, one process a task. " +
			"A tuple is acked once its batch is durable, so a crash may repeat it.",
		Options: slices.Concat(programOptions, format.FieldOptions),
	},
	Configure: func(def config.Value) plugins.Spout {
		s := &spout{
			program: readProgram(def, def.Get("fields")), tasks: max(1, int(def.Get("parallelism").Int())),
			pieceRows: tuple.ChunkRows, maxPending: int(confNumber(def, maxPendingKey)),
		}
		if most := int(def.Get("max_parallelism").Int()); most > 0 {
			s.tasks = min(s.tasks, most)
		}
		if most := int(def.Get("batch_size").Int()); most > 0 { // the engine cannot divide a message
			s.pieceRows = min(s.pieceRows, most)
		}
		if s.program == nil {
			return nil
		}
		if len(s.Schema()) == 0 {
			def.Get("fields").Errorf("`fields` needs at least one field, such as {name: string}")
		}
		return s
	},
}

type spout struct {
	*program
	tasks      int
	pieceRows  int
	maxPending int // or 0
}

func (s *spout) Schema() tuple.Schema { return s.fields.Schema() }

func (s *spout) OpenRich(_ context.Context, env plugins.SpoutEnv, inbox plugins.Inbox) (plugins.RichSource, error) {
	if _, err := s.find(); err != nil {
		return nil, err
	}
	return &source{spout: s, env: env, inbox: inbox}, nil
}

type source struct {
	*spout
	env   plugins.SpoutEnv
	inbox plugins.Inbox
}

// Run returns once every task has ended. The first to fail stops the others.
func (s *source) Run(ctx context.Context) error {
	tasks, ctx := errgroup.WithContext(ctx)
	for task := range s.tasks {
		tasks.Go(func() error { return s.runTask(ctx, task) })
	}
	return tasks.Wait()
}
