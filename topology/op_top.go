package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/plugins/tuple"
	"tridentctl/topology/internal/diag"
	"tridentctl/topology/internal/logical"
)

var opTop = &operation{
	name: "top", usage: "top: {n: 10, sort_by: [FIELD desc]}",
	doc: "Keeps the first rows of all so far, or of each group, as an updating stream.",
	shape: config.Object(
		config.Field{Name: "n", Shape: countShape, Required: true, Doc: "How many rows to keep."},
		config.Field{Name: "sort_by", Shape: namesShape, Required: true, Doc: "The fields to sort by, as in sort_by: [price desc, at]. Ties go by the other fields."},
		config.Field{Name: "rank", Shape: config.String, Doc: "Adds a field of this name with each row's place, from 1."},
	),
	groupable: true, keepsKey: true, takesUpdates: true,
	lower: lowerTop,
}

// Top keeps the first N current rows of each group. Its output is the input's fields, and
// then the rank, counted from 1, if Rank is set.
type Top struct {
	Key []int
	N   int
	// SortBy has only the fields that the user named. Nil sorts last either way, and ties
	// go by the other fields, ascending and in order.
	SortBy []SortKey
	Rank   bool
}

// SortKey is a field to sort by.
type SortKey struct {
	Field      int
	Descending bool
}

func lowerTop(c *cursor, u use) {
	n, rank := u.args.Get("n"), u.args.Get("rank")
	step := &Top{N: int(n.Int()), SortBy: c.sortKeys(u.args.Get("sort_by")), Rank: rank.IsSet()}
	step.Key, _ = c.groupKey()
	c.File.Partial = c.File.Partial || !n.IsValid()
	c.detail(n.Text())
	noteVersions(u.key, c.at.Node, "use top there")
	signature := step.signature(slices.Clip(c.Schema))
	if step.Rank && c.Schema.Index(rank.Text()) >= 0 {
		diag.Errorf(rank, "duplicate-field", "give the rank another name", "%q is already a field of this stream", rank.Text())
	}
	if !rank.IsValid() {
		c.Open, c.File.Partial, step.Rank = true, true, false
	}
	var rankedKey *logical.Key
	if step.Rank {
		rankedKey = logical.NewKey(append(slices.Clip(step.Key), c.Set(rank, tuple.Int)))
	}
	added := c.add(logical.Gathering, step, c.edge())
	if c.drpc != "" {
		diag.Errorf(u.key, "drpc", "use first_n, which sorts the tuples of one call", "top keeps rows across batches, which the stream of DRPC function %q cannot do", c.drpc)
		return
	}
	c.storeWithoutEffect(signature)
	if added.Versions != nil {
		added.Key = nil // several versions of one row may be kept
	}
	c.startUpdating(cmp.Or(rankedKey, added.Key))
}

// sortKeys reads a list such as [price desc, at].
func (c *cursor) sortKeys(list config.Value) []SortKey {
	if list.IsSet() && list.IsValid() && len(list.Items()) == 0 {
		diag.Errorf(list, "required", c.Hint(), "the list needs at least one field")
	}
	var keys []SortKey
	seen := map[int]bool{}
	for _, item := range list.Items() {
		name, descending := item.Text(), false
		if i := strings.LastIndexByte(name, ' '); i >= 0 && c.Schema.Index(name) < 0 {
			if order := strings.ToLower(name[i+1:]); order == "asc" || order == "desc" {
				name, descending = strings.TrimSpace(name[:i]), order == "desc"
			}
		}
		switch field := c.FieldNamed(item, name); {
		case field < 0:
		case seen[field]:
			diag.Errorf(item, "duplicate-field", "", "field %q is listed twice", name)
		default:
			keys, seen[field] = append(keys, SortKey{field, descending}), true
		}
	}
	c.File.Partial = c.File.Partial || len(keys) == 0
	return keys
}

func (s *Top) signature(input tuple.Schema) logical.Top {
	signature := logical.Top{Fields: input, Key: input.Pick(s.Key), N: s.N}
	for _, key := range s.SortBy {
		order := " asc"
		if key.Descending {
			order = " desc"
		}
		signature.SortBy = append(signature.SortBy, input[key.Field].Name+order)
	}
	return signature
}

// reads marks every field, since any may break a tie.
func (*Top) reads(_ int, _, input []bool) { markAll(input) }

func (s *Top) definition() string { return fmt.Sprint("top ", s.Key, s.N, s.SortBy, s.Rank) }
