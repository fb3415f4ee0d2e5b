package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/plugintest"
	"tridentctl/plugins/tuple"
)

var testSchema = tuple.Schema{{Name: "k", Type: tuple.Int}, {Name: "n", Type: tuple.Int}}

const (
	testDeliveries  = 6
	rowsPerDelivery = 4
	testOptions     = "format: csv, partition_by: [k], roll: {bytes: 12}"
)

// simulated is a local folder on a simulated disk.
type simulated struct{ local }

func (simulated) Scratch() (*os.File, error) {
	file, err := os.CreateTemp("", "scratch")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func configure(t *testing.T, options, folder string, locate Locator) *Sink {
	t.Helper()
	s, mistakes := plugintest.Configure(slices.Concat(Options, format.OutputOptions),
		func(def config.Value) *Sink { return Configure(def, folder, locate) }, "{"+options+"}")
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return s
}

// world is a disk, and a store that plays the engine's part.
type world struct {
	t                      *testing.T
	disk                   *simulatedDisk
	options, folder, store string
	committed              []plugins.Delivery
	env                    plugins.SinkEnv
}

func newWorld(t *testing.T) *world {
	return &world{t: t, disk: newDisk(), options: testOptions, folder: "out/lake", store: "one"}
}

// on returns the same store with another disk.
func (w world) on(disk *simulatedDisk) *world {
	w.disk, w.committed = disk, slices.Clone(w.committed)
	return &w
}

func partitionOf(n int) int { return n * n % 7 % 3 }

func retry(try func() error) error {
	for {
		if err := try(); !plugins.IsTemporary(err) {
			return err
		}
	}
}

// commit stages two deliveries in three.
func (w *world) commit(out plugins.StagingWriter, d plugins.Delivery) error {
	if d.Number%3 != 2 {
		standIn, keep := out.Stage(d)
		if err := keep(); err != nil {
			return err
		}
		d.Payload = [][]byte{standIn}
	}
	w.committed = append(w.committed, d)
	return nil
}

// run commits and delivers up to a number. Unless it ends, it is killed after that.
func (w *world) run(upTo int, ends bool) error {
	s := configure(w.t, w.options, w.folder, func(root string) Destination { return simulated{local{root, w.disk}} })
	// Two parts at a time have a stream, from their second or third row.
	s.largeBytes, w.env.BufferBytes = 5, 3*leastStreamMemory
	encode, err := s.Bind(testSchema)
	if err != nil {
		return err
	}
	w.env.Name, w.env.StoreID, w.env.Owed, w.env.Log = "lake", w.store, w.committed[w.env.Delivered:], slog.New(slog.DiscardHandler)
	var opened plugins.SinkWriter
	if err := retry(func() (err error) { opened, err = s.Open(w.t.Context(), w.env); return err }); err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	out := opened.(plugins.BufferingWriter)
	for i := int(w.env.Delivered); i < upTo; i++ {
		var delivery plugins.Delivery
		if i < len(w.committed) {
			delivery = w.committed[i]
		} else {
			chunk := tuple.NewChunk(testSchema)
			for ; chunk.Len < rowsPerDelivery; chunk.Len++ {
				n := i*rowsPerDelivery + chunk.Len
				chunk.Columns[0].AppendInt(int64(partitionOf(n)))
				chunk.Columns[1].AppendInt(int64(n))
			}
			payload, _ := encode(nil, chunk, nil)
			delivery = plugins.Delivery{Number: uint64(i + 1), Payload: [][]byte{payload}}
			if err := w.commit(opened.(plugins.StagingWriter), delivery); err != nil {
				return err
			}
		}
		var receipt []byte
		if err := retry(func() (err error) { receipt, err = out.Deliver(w.t.Context(), delivery); return err }); err != nil {
			return err
		}
		w.env.Delivered, w.env.Receipt, w.env.Buffered = uint64(i+1), receipt, !out.Due().IsZero()
		if i == 3 || ends && i == upTo-1 {
			if err := retry(func() error { return out.Flush(w.t.Context()) }); err != nil {
				return err
			}
			w.env.Buffered = false
		}
	}
	return nil
}

// asCSV returns a part's rows.
func (w *world) asCSV(name string, part []byte) string {
	if path.Ext(name) != ".parquet" {
		return string(part)
	}
	in, _ := plugintest.Configure(format.InputOptions, func(def config.Value) *format.Input { return format.NewInput(def, name, nil) }, "fields: {n: int}")
	piece, err := in.NewWholeReader(io.NewSectionReader(bytes.NewReader(part), 0, int64(len(part))), format.Origin{Stored: true}).Next(plugins.Limit{}, true)
	if err != nil {
		w.t.Fatalf("%s: %v", name, err)
	}
	return "n\n" + strings.NewReplacer("[", "", "]", "\n").Replace(strings.Join(plugintest.Rows(w.t, []plugins.Piece{piece}), ""))
}

// rows checks what a glob finds, and returns the number of rows.
func (w *world) rows() int {
	seen := map[int]bool{}
	for name, file := range w.disk.now {
		if file.Mode.IsDir() || strings.Contains(name, hiddenFolder) {
			continue
		}
		lines, isWhole := strings.CutPrefix(w.asCSV(name, file.Data), "n\n")
		if !isWhole || !strings.HasSuffix(lines, "\n") {
			w.t.Fatalf("%s holds %q", name, file.Data)
		}
		for line := range strings.Lines(lines) {
			var n int
			_, err := fmt.Sscan(line, &n)
			if err != nil || seen[n] || n >= len(w.committed)*rowsPerDelivery || path.Base(path.Dir(name)) != fmt.Sprint("k=", partitionOf(n)) {
				w.t.Fatalf("%s holds %q, which is repeated, misplaced or not committed", name, line)
			}
			seen[n] = true
		}
	}
	return len(seen)
}

// finish runs to the end, and checks that each row is there once, for good, and that no part has changed.
func (w *world) finish() {
	w.t.Helper()
	w.rows()
	earlier := w.disk.view()
	if err := w.run(testDeliveries, true); err != nil {
		w.t.Fatal(err)
	}
	for name, file := range earlier {
		if !strings.Contains(name, hiddenFolder) && w.disk.now[name] != file {
			w.t.Fatalf("%s was replaced", name)
		}
	}
	if got := w.on(w.disk.cut(rand.New(rand.NewPCG(0, 0)), 1)).rows(); got != testDeliveries*rowsPerDelivery {
		w.t.Fatalf("%d rows are durable", got)
	}
	if left, _ := w.disk.ReadDir(w.folder + "/" + hiddenFolder); len(left) != 1 {
		w.t.Fatalf("the hidden folder holds %v", left)
	}
}

// crashes runs to the end, and returns what a kill or a power cut would have left at each step.
func (w *world) crashes(random *rand.Rand) (after []*world) {
	w.disk.before = func() error {
		forgetful := w.on(w.disk.cut(random, 0.5))
		forgetful.env.Delivered = random.Uint64N(w.env.Delivered + 1) // Receipts are not synced.
		after = append(after, w.on(w.disk.killed()), w.on(w.disk.cut(random, 1)), w.on(w.disk.cut(random, 0.5)), forgetful)
		return nil
	}
	w.finish()
	return after
}

func TestEachRowIsThereOnceAfterAnyCrash(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, w := range newWorld(t).crashes(random) {
		if i%3 == 0 {
			w.options = strings.Replace(w.options, "12", "7", 1)
		}
		if i%20 != 0 {
			w.finish()
			continue
		}
		// A second crash, in the first steps after a kill, finds what that left undurable.
		again := w.crashes(random)
		for _, w := range again[:min(len(again), 80)] {
			if random.IntN(3) == 0 {
				w.finish()
			}
		}
	}
}

func TestEachRowIsInParquetOnceAfterAnyCrash(t *testing.T) {
	start := newWorld(t)
	start.options = "format: parquet, partition_by: [k], roll: {bytes: 40}"
	for _, w := range start.crashes(rand.New(rand.NewPCG(3, 4))) {
		w.finish()
	}
}

func TestAnyStepMayFail(t *testing.T) {
	full := errors.New("the disk is full")
	for _, failure := range []error{full, plugins.Temporary(full)} {
		for failing, hasFailed := 1, true; hasFailed; failing++ {
			w, steps := newWorld(t), 0
			w.disk.before = func() error {
				if steps++; steps == failing {
					return failure
				}
				return nil
			}
			if err := w.run(testDeliveries, true); err != nil && !errors.Is(err, full) {
				t.Fatalf("step %d: %v", failing, err)
			}
			w.disk.before, hasFailed = nil, steps >= failing
			w.finish()
		}
	}
}

func (w *world) stagedName(delivery uint64) string {
	return w.folder + "/" + newOwner("lake", w.store).stagedName(delivery, w.committed[delivery-1].Payload[0])
}

func TestAFolderThatDisagreesWithTheStoreIsRefused(t *testing.T) {
	segment := "out/lake/" + newOwner("lake", "one").hiddenName(2, segmentKind)
	for _, c := range []struct {
		ends         bool
		change, mend func(*world)
		want         string
	}{
		{true, func(w *world) { w.env, w.committed = plugins.SinkEnv{}, nil }, nil, "from a backup"},
		{true, func(w *world) { w.env, w.committed, w.store = plugins.SinkEnv{}, nil, "two" }, func(w *world) { w.disk = newDisk() }, "another state"},
		{false, func(w *world) { w.folder = "new" }, func(w *world) { w.folder = "out/lake" }, "run once with that path"},
		{false, func(w *world) { w.env.Delivered, w.env.Buffered, w.folder = 1, false, "new" }, nil, "run once with that path"},
		{false, func(w *world) { w.options += ", compression: gzip" }, func(w *world) { w.options = testOptions }, "run once as it was"},
		{false, func(w *world) { w.disk = newDisk() }, nil, "lacks committed rows"},
		{false, func(w *world) { delete(w.disk.now, segment) }, nil, "lacks committed rows"},
		{false, func(w *world) { delete(w.disk.now, w.stagedName(1)) }, nil, "lacks committed rows"},
		{false, func(w *world) { w.env.Delivered, w.env.Buffered, w.disk = 0, false, newDisk() }, nil, "lacks committed rows"},
		{false, func(w *world) { w.disk.now[w.stagedName(1)].Data[20]++ }, nil, "is damaged"},
		{false, func(w *world) { w.disk.now[segment].Data[20]++ }, func(w *world) { w.disk.now[segment].Data[20]-- }, "is damaged"},
	} {
		w := newWorld(t)
		if err := w.run(2, c.ends); err != nil {
			t.Fatal(err)
		}
		c.change(w)
		if err := w.run(testDeliveries, true); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Fatalf("got %v, want %q", err, c.want)
		}
		if c.mend != nil {
			c.mend(w)
			w.finish()
		}
	}
}

func TestAFinishedFolderMayBeLeftOrRemoved(t *testing.T) {
	w := newWorld(t)
	err := w.run(2, true)
	w.folder = "new"
	err = errors.Join(err, w.run(3, true))
	w.folder = "out/lake"
	if err := errors.Join(err, w.run(5, true)); err != nil || w.rows() != 5*rowsPerDelivery {
		t.Fatalf("%d rows, and %v", w.rows(), err)
	}
	w.disk = newDisk()
	if err := w.run(6, true); err != nil || w.rows() != rowsPerDelivery {
		t.Fatalf("%d rows, and %v", w.rows(), err)
	}
}
