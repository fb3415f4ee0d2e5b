package executor

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"tridentctl/executor/internal/store"
	"tridentctl/executor/internal/store/vfs"
)

func summing(count int, state, key, aggregate string) string {
	return fmt.Sprintf(`
spouts: {in: {type: sequence, count: %d}}
states: {%[2]s: {}}
streams:
  s:
    from: in
    operations:
      - each: {k: "%[3]s"}
      - group_by: [k]
      - persistent_aggregate: {state: %[2]s, aggregate: {%[4]s}}
`, count, state, key, aggregate)
}

func TestAChangeThatKeepsNoValueIsRefused(t *testing.T) {
	r := newRig(t)
	r.run(summing(4, "sums", "n % 2", "sum: sum(n)"))
	for _, changed := range []string{
		summing(4, "sums", "string(n % 2)", "sum: sum(n)"),
		summing(4, "sums", "n % 2", "sum: max(n)"),
		summing(4, "sums", "n % 2", "sum: sum(n * 2)"),
	} {
		_, opening := Open(t.Context(), r.plan(changed), r.options)
		_, inspecting := Inspect(t.Context(), r.plan(changed), r.options.StateDir)
		for _, err := range []error{opening, inspecting} {
			if r.wantError(err, "rename the state", "state reset"); !strings.HasPrefix(err.Error(), `state "sums" was stored with`) {
				t.Errorf("the refusal is: %v", err)
			}
		}
	}
	r.wantState(r.run(summing(6, "sums", "n % 2", "renamed: sum( n )")).View, "sums", "[0,6][1,9]")
}

func TestAStateThatHoldsNothingMayChange(t *testing.T) {
	r := newRig(t)
	r.run(summing(0, "sums", "n % 2", "sum: sum(n)"))
	r.wantState(r.run(summing(4, "sums", "n % 2", "max: max(n)")).View, "sums", "[0,2][1,3]")
}

func TestAStateLeftOutKeepsItsRowsAndDrawsAWarning(t *testing.T) {
	r := newRig(t)
	r.options.segmentBytes = 1
	r.run(summing(4, "sums", "n % 2", "sum: sum(n)"))
	if logged := r.logged.take(); logged != "" {
		t.Errorf("a first run logged %s", logged)
	}
	for count := 5; count < 40; count++ {
		e := r.open(summing(count, "other", "0", "count: count()"))
		r.must(errors.Join(e.Run(t.Context()), e.log.Store().AwaitCompaction(), e.Close()))
	}
	if logged := r.logged.take(); strings.Count(logged, "is new, and starts behind") != 1 {
		t.Errorf("the log is:\n%s", logged)
	}
	if report, err := store.Verify(vfs.OS{}, r.options.StateDir, nil); err != nil || report.SnapshotBytes == 0 {
		t.Fatalf("there was no compaction: %v, %v", report, err)
	}
	r.wantState(r.run(summing(41, "sums", "n % 2", "sum: sum(n)")).View, "sums", "[0,42][1,43]")
	if logged := r.logged.take(); !strings.Contains(logged, "has missed the input") {
		t.Errorf("the log is:\n%s", logged)
	}
}

func TestAnUnknownSectionIsRefused(t *testing.T) {
	r := newRig(t)
	s, err := store.Open(vfs.OS{}, r.options.StateDir, store.Options{})
	r.must(err)
	r.must(errors.Join(s.Append(store.Record{{Kind: '?'}}).Wait(), s.Close()))
	_, openErr := Open(t.Context(), r.plan(summing(1, "sums", "0", "count: count()")), r.options)
	_, verifyErr := Verify(r.options.StateDir)
	if !errors.Is(openErr, store.ErrNewerFormat) || !errors.Is(verifyErr, store.ErrNewerFormat) {
		t.Errorf("open: %v; verify: %v", openErr, verifyErr)
	}
}

func TestTheStoreLevelsOffUnderShortRuns(t *testing.T) {
	r := newRig(t)
	r.options.segmentBytes = 1
	size := func() (total int64) {
		files, err := os.ReadDir(r.options.StateDir)
		r.must(err)
		for _, f := range files {
			info, err := f.Info()
			r.must(err)
			total += info.Size()
		}
		return total
	}
	r.run(summing(1000, "sums", "n % 1000", "sum: sum(n)"))
	live := size()
	for run := 2; run <= 30; run++ {
		if r.run(summing(1000*run, "sums", "n % 1000", "sum: sum(n)")); size() > 10*live {
			t.Fatalf("after run %d the store has %d bytes for %d of rows", run, size(), live)
		}
	}
}

func TestARenamedSpoutDrawsOneWarning(t *testing.T) {
	r, yaml := newRig(t), summing(3, "total", "n * 0", "c: count()")
	r.run(yaml)
	for _, want := range []bool{true, false} {
		r.wantState(r.run(strings.NewReplacer("{in:", "{new:", "from: in", "from: new").Replace(yaml)).View, "total", "[0,6]")
		if logged := r.logged.take(); strings.Contains(logged, `if it is \"in\" renamed`) != want {
			t.Errorf("the log is:\n%s", logged)
		}
	}
}
