package plugintest

import (
	"cmp"
	"fmt"
	"slices"

	"tridentctl/plugins/tuple"
)

// Results is a plugins.Results that keeps what it is given.
type Results struct {
	Rejected map[int]error // the first cause for each row

	tuples *tuple.Chunk
	rows   []int
}

// NewResults returns empty results with the given fields.
func NewResults(fields tuple.Schema) *Results {
	return &Results{Rejected: map[int]error{}, tuples: tuple.NewChunk(fields)}
}

// Add implements plugins.Results.
func (r *Results) Add(row int) []*tuple.Vector {
	r.rows = append(r.rows, row)
	return r.tuples.Columns
}

// Reject implements plugins.Results.
func (r *Results) Reject(row int, cause error) { r.Rejected[row] = cmp.Or(r.Rejected[row], cause) }

// Rows returns the results that a stream would get, in its order, each as its row of
// the input and a JSON array: `0 ["cow"]`.
func (r *Results) Rows() []string {
	order := slices.Clone(tuple.Sequence(len(r.rows)))
	slices.SortStableFunc(order, func(a, b uint32) int { return r.rows[a] - r.rows[b] })
	var texts []string
	for _, i := range order {
		if r.Rejected[r.rows[i]] == nil {
			texts = append(texts, fmt.Sprintf("%d %s", r.rows[i], r.tuples.FormatArray(nil, int(i))))
		}
	}
	return texts
}
