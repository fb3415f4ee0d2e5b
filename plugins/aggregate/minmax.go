package aggregate

import (
	"math"
	"slices"

	"tridentctl/internal/wire"
	"tridentctl/plugins"
	"tridentctl/plugins/aggregate/updating"
	"tridentctl/plugins/internal/bigarray"
	"tridentctl/plugins/internal/varint"
	"tridentctl/plugins/tuple"
)

var (
	minType = checked(plugins.AggregateType{
		Name:  "min",
		Usage: "min(x)",
		Doc:   "The least x, or nil if there is none.",
		Bind:  least.bind,
	}, ordered)
	maxType = checked(plugins.AggregateType{
		Name:  "max",
		Usage: "max(x)",
		Doc:   "The greatest x, or nil if there is none.",
		Bind:  greatest.bind,
	}, ordered)
)

// direction is the sign of a comparison that a new value must have to win.
type direction int

const (
	least    direction = -1
	greatest direction = 1
)

// beats reports whether a row of values should replace group g of kept. A tie does not.
func (d direction) beats(values *tuple.Vector, row int, kept *tuple.Vector, g int) bool {
	return kept.IsNil(g) || tuple.Compare(values, row, kept, g)*int(d) > 0
}

func (d direction) bind(args []plugins.Argument) (plugins.Aggregate, error) {
	var bound plugins.Aggregate
	switch t := args[0].Type; t.Layout() {
	case tuple.IntLayout:
		bound = extremeOf(t, d, &ints)
	case tuple.FloatLayout:
		bound = extremeOf(t, d, &floats)
	default:
		bound = keeping(t, d.beats)
	}
	bound.Updating = updating.Extreme(d == greatest)
	return bound, nil
}

// numbers is what differs between the two kinds of numeric vector.
type numbers[T int64 | float64] struct {
	lowest, highest T
	column          func(*tuple.Vector) []T
	size            func(T) int
	write           func([]byte, T) []byte
	read            func(*wire.Reader) T
}

var (
	ints = numbers[int64]{
		lowest: math.MinInt64, highest: math.MaxInt64,
		column: func(v *tuple.Vector) []int64 { return v.Ints },
		size:   varintSize, write: varint.Append, read: (*wire.Reader).Varint,
	}
	floats = numbers[float64]{
		lowest: math.Inf(-1), highest: math.Inf(1),
		column: func(v *tuple.Vector) []float64 { return v.Floats },
		size:   func(float64) int { return 8 }, write: appendFloat, read: readFiniteFloat,
	}
)

func extremeOf[T int64 | float64](t tuple.Type, d direction, kind *numbers[T]) plugins.Aggregate {
	worst := kind.highest
	if d == greatest {
		worst = kind.lowest
	}
	return plugins.Aggregate{Result: t, New: func() plugins.Accumulator {
		return &extreme[T]{kind: kind, direction: d, worst: worst}
	}}
}

// extreme is min or max of numbers, in one word a group. An empty group holds
// the worst value of the type, and the rare group that really saw it is noted aside.
type extreme[T int64 | float64] struct {
	best      []T
	worst     T
	improved  int // the first so many groups hold better values than that
	sawWorst  map[uint32]bool
	direction direction
	kind      *numbers[T]
}

func (a *extreme[T]) Grow(n int) {
	had := len(a.best)
	a.best = grow(a.best, n)
	for g := had; g < n; g++ {
		a.best[g] = a.worst
	}
}

func (a *extreme[T]) Reset() { a.best, a.sawWorst, a.improved = a.best[:0], nil, 0 }

func (a *extreme[T]) isEmpty(g uint32) bool { return a.best[g] == a.worst && !a.sawWorst[g] }

func (a *extreme[T]) add(g uint32, x T) {
	switch best := a.best[g]; {
	case a.direction == least && x < best, a.direction == greatest && x > best:
		a.best[g] = x
	case best == a.worst:
		if a.sawWorst == nil {
			a.sawWorst = map[uint32]bool{}
		}
		a.sawWorst[g] = true
	}
}

func (a *extreme[T]) Update(groups []uint32, args []*tuple.Vector) {
	values, nils := a.kind.column(args[0]), args[0].Nils
	if len(nils) == 0 {
		improve(a.direction, a.best, groups, values)
		if !a.hasWorst() || !slices.Contains(values[:len(groups)], a.worst) {
			return
		}
	}
	// Adding a value twice changes nothing, so this can start over after the fast loop.
	for i, g := range groups {
		if len(nils) == 0 || !nils[i] {
			a.add(g, values[i])
		}
	}
}

// hasWorst reports whether any group still holds the worst value.
func (a *extreme[T]) hasWorst() bool {
	for a.improved < len(a.best) && a.best[a.improved] != a.worst {
		a.improved++
	}
	return a.improved < len(a.best)
}

// improve is the fast loop of Update. It takes no note of the worst value.
func improve[T int64 | float64](d direction, best []T, groups []uint32, values []T) {
	for i := 0; i < len(groups); {
		i += countBeaten(d, best, groups[i:], values[i:])
		for end := min(i+4, len(groups)); i < end; i++ {
			if x, held := values[i], &best[groups[i]]; d == least && x < *held || d == greatest && x > *held {
				*held = x
			}
		}
	}
}

// countBeaten passes over values that change nothing, as most do, four at a time.
func countBeaten[T int64 | float64](d direction, best []T, groups []uint32, values []T) (n int) {
	values = values[:len(groups)]
	for ; d == least && n+4 <= len(groups); n += 4 {
		g, x := (*[4]uint32)(groups[n:n+4]), (*[4]T)(values[n:n+4])
		if x[0] < best[g[0]] || x[1] < best[g[1]] || x[2] < best[g[2]] || x[3] < best[g[3]] {
			return n
		}
	}
	for ; d == greatest && n+4 <= len(groups); n += 4 {
		g, x := (*[4]uint32)(groups[n:n+4]), (*[4]T)(values[n:n+4])
		if x[0] > best[g[0]] || x[1] > best[g[1]] || x[2] > best[g[2]] || x[3] > best[g[3]] {
			return n
		}
	}
	return n
}

func (a *extreme[T]) Merge(groups []uint32, later plugins.Accumulator, sources []uint32) {
	b := later.(*extreme[T])
	bigarray.Warm(a.best, len(groups))
	for i, source := range sources[:len(groups)] {
		if !b.isEmpty(source) {
			a.add(groups[i], b.best[source])
		}
	}
}

func (a *extreme[T]) Result(out *tuple.Vector, groups []uint32) {
	start := addRows(out, len(groups))
	results := a.kind.column(out)[start:]
	for i, g := range groups {
		if a.isEmpty(g) {
			results[i] = 0
			out.SetNil(start + i)
		} else {
			results[i] = a.best[g]
		}
	}
}

func (a *extreme[T]) Encode(dst []byte) []byte {
	size := len(a.best) + varint.Slack
	for _, x := range a.best {
		size += a.kind.size(x)
	}
	dst = slices.Grow(dst, size)
	for g, x := range a.best {
		if a.isEmpty(uint32(g)) {
			dst = append(dst, 0)
		} else {
			dst = a.kind.write(append(dst, 1), x)
		}
	}
	return dst
}

func (a *extreme[T]) Decode(src []byte, n int) ([]byte, error) {
	r := &wire.Reader{Rest: src}
	for g, end := addGroups(r, a.Grow, len(a.best), n); g < end; g++ {
		if r.Flag() {
			a.add(uint32(g), a.kind.read(r))
		}
	}
	return r.Rest, r.Err
}
