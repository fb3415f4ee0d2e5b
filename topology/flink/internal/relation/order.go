package relation

import (
	"fmt"

	"tridentctl/topology"
	"tridentctl/topology/flink/internal/sql"
)

// KeepsOrder reports whether the tuples that agree in a key come in their partition's input order.
func (r Relation) KeepsOrder(key []int) bool {
	missing := r.Spread
	for _, c := range Pick(r.Columns, key) {
		missing &^= c.Spread
	}
	return !r.Shuffled && missing == 0
}

// All rows of a window come out in one batch. So first_n and aggregate do not depend on
// batches if they are grouped by one of its bounds, and on Flink such rows have the same clock.

// ClosedWindows describes a relation whose rows are those of windows, as they close.
type ClosedWindows struct {
	// Parts counts the values of WindowPart that tell its rows apart. It is 0 if rows may repeat.
	Parts int
	// Order sorts a window's rows as the local engine gives them, if IsOrdered is set.
	Order     []string
	IsOrdered bool
}

// WindowBound is the WindowPart of a bound that names its window. The group's fields follow.
const WindowBound = 1

const orderName = "tridentctl_order"

// Hidden returns what a view must select to keep the order.
func (c *ClosedWindows) Hidden() (items []string) {
	if c != nil {
		for i, value := range c.Order {
			items = append(items, sql.As(value, sql.Name(fmt.Sprint(orderName, i+1))))
		}
	}
	return items
}

// Named returns the same for the view that has selected the order.
func (c *ClosedWindows) Named() *ClosedWindows {
	named := &ClosedWindows{Parts: c.Parts, IsOrdered: c.IsOrdered}
	for i := range c.Order {
		named.Order = append(named.Order, sql.Name(fmt.Sprint(orderName, i+1)))
	}
	return named
}

// Through returns what still holds for a step.
func (c *ClosedWindows) Through(step topology.Step) *ClosedWindows {
	switch step.(type) {
	case *topology.Pass, *topology.Repartition, *topology.Each, *topology.Map, *topology.Project, *topology.Filter,
		*topology.Write, *topology.PartitionPersist, *topology.FirstN, *topology.Over:
		return c
	case *topology.Explode, *topology.Lookup, *topology.Aggregate:
		if c != nil {
			return &ClosedWindows{}
		}
	}
	return nil
}

// TellsApart reports whether no two rows agree in these fields.
func (r Relation) TellsApart(fields []int) bool {
	parts := map[int]bool{0: true}
	for _, c := range Pick(r.Columns, fields) {
		parts[c.WindowPart] = true
	}
	return r.Closed != nil && r.Closed.Parts > 0 && len(parts) > r.Closed.Parts
}
