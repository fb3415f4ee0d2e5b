package executor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

// Row i of partition p has the id i*crashPartitions + p, and the time of i seconds.
const (
	crashPartitions = 3
	crashRows       = 14 // in each
	crashKeys       = 4
)

// What becomes of a row depends on the last digit of its id.
const (
	crashUnreadable = 3
	crashDivides    = 6 // by zero, in the topology's filter
	crashRefused    = 9 // by the sink, after the commit
)

var crashSchema = tuple.Schema{{Name: "id", Type: tuple.Int}, {Name: "key", Type: tuple.Int}, {Name: "at", Type: tuple.Time}}

// crashWorld is everything outside the state folder: the destinations, and the acknowledgements.
type crashWorld struct {
	mu           sync.Mutex
	destinations map[string]crashDestination
	acknowledged map[string]uint64 // batches of each group, in the current run
	// refusal, if set, gives the cause when a row is refused.
	refusal func() error
	memory  int64 // the budget of each run, or 0 for the default
	// segmentBytes is the size at which a run compacts, or 0 for as often as it can.
	segmentBytes int64
}

// crashDestination takes rows and a marker in one transaction, as a database does.
type crashDestination struct {
	storeID    string
	deliveries []string
	rows       []string
	repeats    int
}

func newCrashWorld() *crashWorld {
	return &crashWorld{destinations: map[string]crashDestination{}, acknowledged: map[string]uint64{}}
}

// copy needs mu held, or no run. Slices are shared, since they are only ever replaced.
func (w *crashWorld) copy() *crashWorld {
	return &crashWorld{destinations: maps.Clone(w.destinations), acknowledged: maps.Clone(w.acknowledged), memory: w.memory}
}

func (w *crashWorld) update(sink string, change func(*crashDestination) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	d := w.destinations[sink]
	err := change(&d)
	w.destinations[sink] = d
	return err
}

func (w *crashWorld) registry(source *crashSource) *plugins.Registry {
	key := config.Field{Name: "key", Shape: config.ListOf(config.String)}
	return plugins.NewRegistry(append(aggregate.All(),
		plugins.SpoutType{Declaration: plugins.Declaration{Name: "rows"}, Configure: func(config.Value) plugins.Spout { return source }},
		plugins.SinkType{Declaration: plugins.Declaration{Name: "table"}, Configure: func(config.Value) plugins.Sink { return crashSink{world: w} }},
		plugins.SinkType{
			Declaration: plugins.Declaration{Name: "report", Options: []config.Field{key}},
			Configure:   func(config.Value) plugins.Sink { return crashReport{world: w} },
		},
	)...)
}

// crashSource is a partitioned spout whose position is one byte: the rows read.
type crashSource struct {
	step       int // rows that each partition gives a batch
	beforeEmit func()
}

func crashRowsRead(at plugins.Position) int {
	if at == nil {
		return 0
	}
	return int(at[0])
}

func (*crashSource) Schema() tuple.Schema { return crashSchema }
func (*crashSource) Close() error         { return nil }

func (s *crashSource) OpenPartitions(context.Context, plugins.SpoutEnv) (plugins.PartitionedSource, error) {
	return s, nil
}

func crashProgress(at plugins.Position) plugins.Progress {
	if crashRowsRead(at) == crashRows {
		return plugins.Finished
	}
	return plugins.Ready
}

func (s *crashSource) Partitions(_ context.Context, positions map[string]plugins.Position) (listing plugins.Listing, _ error) {
	s.beforeEmit()
	for p := range crashPartitions {
		id := strconv.Itoa(p)
		listing.Partitions = append(listing.Partitions, plugins.Partition{ID: id, Progress: crashProgress(positions[id])})
	}
	return listing, nil
}

func (s *crashSource) Emit(ctx context.Context, partition string, from plugins.Position, _ plugins.Limit) (plugins.Emission, error) {
	to := plugins.Position{byte(min(crashRows, crashRowsRead(from)+s.step))}
	pieces, err := s.Replay(ctx, partition, from, to)
	return plugins.Emission{Pieces: pieces, To: to, Progress: crashProgress(to)}, err
}

func (*crashSource) Replay(_ context.Context, partition string, from, to plugins.Position) ([]plugins.Piece, error) {
	p, err := strconv.Atoi(partition)
	return []plugins.Piece{crashPiece{p, crashRowsRead(from), crashRowsRead(to)}}, err
}

type crashPiece struct{ partition, from, to int }

func (p crashPiece) Size() int { return p.to - p.from }
func (crashPiece) Release()    {}

func (p crashPiece) Decode(out plugins.Collector) error {
	chunk := tuple.NewChunk(crashSchema)
	for i := p.from; i < p.to; i++ {
		id := i*crashPartitions + p.partition
		if id%10 == crashUnreadable {
			if err := out.Reject(&plugins.BadRecord{Where: "rows", Cause: errors.New("unreadable"), Record: fmt.Sprintf(`{"id":%d}`, id)}); err != nil {
				return err
			}
			continue
		}
		for column, value := range []int{id, id % crashKeys, i * 1e9} {
			chunk.Columns[column].AppendInt(int64(value))
		}
		chunk.Len++
	}
	return out.Emit(chunk)
}

type crashLines struct{}

func (crashLines) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		for row := range tuples.Len {
			dst = append(tuples.FormatObject(dst, schema, row), '\n')
		}
		return dst, nil
	}, nil
}

func crashSplit(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

var crashID = regexp.MustCompile(`"id\\?":(\d+)`)

// crashIDOf finds the id in a row, or in the record of a dead letter.
func crashIDOf(row string) int {
	id, _ := strconv.Atoi(crashID.FindStringSubmatch(row)[1])
	return id
}

// crashSink is strict: it fails the run if the engine breaks the contract of a stream sink.
type crashSink struct {
	crashLines
	world *crashWorld
	env   plugins.SinkEnv
}

func (s crashSink) Open(_ context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	s.env = env
	return s, s.world.update(env.Name, func(d *crashDestination) error {
		switch marker := uint64(len(d.deliveries)); {
		case marker > 0 && d.storeID != env.StoreID:
			return errors.New("the store has another id")
		case marker < env.Delivered || marker > env.Delivered+uint64(len(env.Owed)):
			return fmt.Errorf("%d deliveries arrived, but the log has %d and %d owed", marker, env.Delivered, len(env.Owed))
		case env.Delivered > 0 && string(env.Receipt) != fmt.Sprint(env.Delivered):
			return fmt.Errorf("delivery %d has the receipt %q", env.Delivered, env.Receipt)
		}
		return nil
	})
}

func (crashSink) Close() error { return nil }

func (s crashSink) Deliver(_ context.Context, delivery plugins.Delivery) ([]byte, error) {
	payload := string(bytes.Join(delivery.Payload, nil))
	var taken []string
	for i, row := range crashSplit(payload) {
		if s.env.Name != "ledger" || crashIDOf(row)%10 != crashRefused {
			taken = append(taken, row)
			continue
		}
		bad := &plugins.BadRecord{Cause: errors.New("refused"), Record: row}
		if s.world.refusal != nil {
			bad.Cause = s.world.refusal()
		}
		if err := s.env.Reject(i, bad); err != nil {
			return nil, err
		}
	}
	return fmt.Append(nil, delivery.Number), s.world.update(s.env.Name, func(d *crashDestination) error {
		switch n := int(delivery.Number); {
		case n == len(d.deliveries)+1:
			d.storeID, d.deliveries, d.rows = s.env.StoreID, append(slices.Clip(d.deliveries), payload), slices.Concat(d.rows, taken)
		case n > len(d.deliveries):
			return fmt.Errorf("delivery %d follows %d", n, len(d.deliveries))
		case d.deliveries[n-1] != payload:
			return fmt.Errorf("delivery %d was %q, and is now %q", n, d.deliveries[n-1], payload)
		default:
			d.repeats++
		}
		return nil
	})
}

type crashReport struct {
	crashLines
	world *crashWorld
}

func (r crashReport) Replace(_ context.Context, parts iter.Seq[[]byte]) error {
	var text []byte
	for part := range parts {
		text = append(text, part...)
	}
	return r.world.update("report", func(d *crashDestination) error {
		d.rows = crashSplit(string(text))
		return nil
	})
}
