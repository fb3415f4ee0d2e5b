package updatetest

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/aggregate"
	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
)

func (r *run) registry() *plugins.Registry {
	all := append(aggregate.All(), plugins.SpoutType{
		Declaration: plugins.Declaration{Name: "script", Options: []config.Field{{Name: "input", Shape: config.String}}},
		Configure: func(def config.Value) plugins.Spout {
			name := def.Get("input").Text()
			return &spout{run: r, name: name, input: r.job.inputs[name], ends: map[uint64]int{}}
		},
	})
	options := []config.Field{{Name: "key", Shape: config.ListOf(config.String)}}
	for kind, configure := range map[string]func(sink) plugins.Sink{
		"changelog": func(s sink) plugins.Sink { return streamSink{s} },
		"keyed":     func(s sink) plugins.Sink { return streamSink{s} },
		"report":    func(s sink) plugins.Sink { return &reportSink{sink: s} },
	} {
		all = append(all, plugins.SinkType{
			Declaration: plugins.Declaration{Name: kind, Options: options},
			Configure:   func(def config.Value) plugins.Sink { return configure(sink{run: r, key: def.Get("key").Texts()}) },
		})
	}
	return plugins.NewRegistry(all...)
}

// spout gives one batch of its input to each txid, so the spouts of a batch group stay in step.
type spout struct {
	*input
	run  *run
	name string
	wake func()
	ends map[uint64]int // where each txid that is not yet acknowledged ends
}

func (*spout) Schema() tuple.Schema  { return recordFields }
func (sp *spout) EmitsChanges() bool { return sp.isTable }
func (*spout) Close() error          { return nil }

func (sp *spout) OpenBatches(_ context.Context, env plugins.SpoutEnv) (plugins.BatchSource, error) {
	sp.wake = env.Wake
	return sp, nil
}

func (sp *spout) Emit(_ context.Context, txid uint64, from plugins.Position, _ plugins.Limit) (plugins.Emission, error) {
	sp.run.maybeKill()
	batch, _ := strconv.Atoi(string(from)) // no position is 0
	if batch == sp.run.until && len(sp.ends) == 0 {
		sp.run.reached(sp.name)
	}
	if batch == sp.run.until || sp.run.lockstep && len(sp.ends) > 0 {
		return plugins.Emission{To: from, Progress: plugins.CaughtUp}, nil
	}
	sp.ends[txid] = batch + 1
	return plugins.Emission{Pieces: sp.pieces(batch), To: plugins.Position(strconv.Itoa(batch + 1)), Progress: plugins.Ready}, nil
}

func (sp *spout) Ack(txid uint64) {
	sp.run.maybeKill()
	if end, found := sp.ends[txid]; found {
		delete(sp.ends, txid)
		sp.run.checkStates(sp.name, end)
		sp.wake()
	}
}

// destination is what a sink has written to.
type destination struct {
	delivered uint64
	rows      map[string]string // of a keyed sink, by key
	counts    map[string]int    // of a changelog, by row
	history   []string          // all rows, after each write
	expected  []string          // the same for each batch that a run may have committed
}

func (d *destination) clone() *destination {
	return &destination{d.delivered, maps.Clone(d.rows), maps.Clone(d.counts), slices.Clone(d.history), slices.Clone(d.expected)}
}

func (d *destination) record() {
	lines := slices.Collect(maps.Values(d.rows))
	for line, count := range d.counts {
		lines = append(lines, slices.Repeat([]string{line}, count)...)
	}
	d.history = append(d.history, sortedLines(lines))
}

// apply takes a batch's output, and refuses any that is not a net change.
func (d *destination) apply(payload []byte) error {
	seen, adding := map[string]string{}, false
	for line := range strings.Lines(string(payload)) {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		action, key, text := parts[0], parts[1], parts[2]
		old, exists := d.rows[key]
		switch {
		case action == "set" && seen[key] == "" && old != text:
			d.rows[key], seen[key] = text, action
		case action == "delete" && seen[key] == "" && exists:
			delete(d.rows, key)
			seen[key] = action
		case action == "-1" && !adding && d.counts[text] > 0:
			d.counts[text]--
			seen[text] = action
		case action == "1" && seen[text] != "-1":
			d.counts[text]++
			adding = true
		default:
			return fmt.Errorf("%q is not a net change in:\n%.2000s", line, payload)
		}
	}
	return nil
}

// sink writes a line for each tuple: the action, the key and the row.
type sink struct {
	run *run
	key []string
}

func (sk sink) Bind(fields tuple.Schema) (plugins.Encoder, error) {
	return sk.encoder(fields, "set"), nil
}

func (sk sink) encoder(fields tuple.Schema, action string) plugins.Encoder {
	return func(dst []byte, tuples *tuple.Chunk, _ func(int, error) error) ([]byte, error) {
		for i := range tuples.Len {
			var key []any
			for _, name := range sk.key {
				key = append(key, valueAt(tuples.Columns[fields.Index(name)], i))
			}
			switch {
			case sk.key == nil:
				dst = fmt.Appendf(dst, "%d\t\t%s\n", tuples.Columns[fields.Index("change")].Ints[i], rowAt(fields, tuples, i))
			case action == "delete":
				dst = fmt.Appendf(dst, "delete\t%#v\t\n", key)
			default:
				dst = fmt.Appendf(dst, "set\t%#v\t%s\n", key, rowAt(fields, tuples, i))
			}
		}
		return dst, nil
	}
}

type streamSink struct{ sink }

func (sk streamSink) BindDeletions(fields tuple.Schema) (plugins.Encoder, error) {
	return sk.encoder(fields, "delete"), nil
}

func (sk streamSink) Open(_ context.Context, env plugins.SinkEnv) (plugins.SinkWriter, error) {
	return sinkWriter{sk.run, env.Name}, nil
}

type sinkWriter struct {
	run  *run
	name string
}

func (sinkWriter) Close() error { return nil }

func (w sinkWriter) Deliver(_ context.Context, delivery plugins.Delivery) ([]byte, error) {
	return nil, w.run.write(w.name, func(d *destination) error {
		if delivery.Number <= d.delivered {
			return nil
		}
		d.delivered = delivery.Number
		defer d.record()
		return d.apply(bytes.Join(delivery.Payload, nil))
	})
}

type reportSink struct {
	sink
	name string
}

func (sk *reportSink) Replace(_ context.Context, parts iter.Seq[[]byte]) error {
	var payload []byte
	for part := range parts {
		payload = append(payload, part...)
	}
	return sk.run.write(sk.name, func(d *destination) error {
		clear(d.rows)
		defer d.record()
		return d.apply(payload)
	})
}

func valueAt(column *tuple.Vector, i int) any {
	switch {
	case column.IsNil(i):
		return nil
	case column.Type == tuple.String:
		return string(column.Text(i))
	}
	return column.Ints[i]
}

func rowAt(fields tuple.Schema, tuples *tuple.Chunk, i int) (r row) {
	for field, name := range fieldNames {
		r[field] = valueAt(tuples.Columns[fields.Index(name)], i)
	}
	return r
}

func (r row) String() string { return fmt.Sprintf("%v %#v %v", r[k], r[s], r[v]) }

func sortedLines(lines []string) string {
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func show(rows []row) string {
	var lines []string
	for _, r := range rows {
		lines = append(lines, r.String())
	}
	return sortedLines(lines)
}
