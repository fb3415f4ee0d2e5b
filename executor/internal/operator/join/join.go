// Package join has the operators that join streams, within a batch or across batches.
package join

import (
	"slices"

	"tridentctl/executor/internal/pipeline"
	"tridentctl/executor/internal/state"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// join joins its inputs within a batch.
type join struct {
	pipeline.Base
	node  *pipeline.Node
	sides []*joinSide
	// Each distinct key is a group, and so is each tuple with a nil in its key.
	keys      hashtable.Table
	groupOfID []uint32
	groupKeys *tuple.Chunk
}

type joinSide struct {
	topology.JoinSide
	pipeline.InputBuffer
	rows   *tuple.Chunk // the other fields, then a row of nils
	groups []uint32     // by row
	index  state.Index
}

// Define returns the operator of a join within one batch.
func Define(n *pipeline.Node, step *topology.Join) pipeline.Definition {
	return pipeline.Definition{New: func(*pipeline.Run) pipeline.Operator { return newJoin(n, step) }}
}

func newJoin(n *pipeline.Node, step *topology.Join) *join {
	j := &join{node: n, groupKeys: tuple.NewChunk(n.Schema[:len(step.Sides[0].Key)])}
	place := len(j.groupKeys.Columns)
	columns := n.NewChunk().Columns
	for _, side := range step.Sides {
		rows := &tuple.Chunk{Columns: columns[place : place+len(side.Others)]}
		j.sides = append(j.sides, &joinSide{JoinSide: side, rows: rows})
		place += len(side.Others)
	}
	return j
}

func (j *join) Open(inst *pipeline.Instance, side int) pipeline.Consumer {
	return j.sides[side].Open(inst, side)
}

func (j *join) Reset() {
	j.keys.Reset()
	j.groupKeys.Reset()
	j.groupOfID = j.groupOfID[:0]
	for _, side := range j.sides {
		side.Reset()
		side.rows.Reset()
		side.groups = side.groups[:0]
	}
}

func (j *join) Seal() error {
	for _, side := range j.sides {
		if err := side.Seal(); err != nil {
			return err
		}
		for _, chunk := range side.Chunks {
			side.rows.AppendRows(&tuple.Chunk{Columns: pipeline.Pick(nil, chunk, side.Others)}, tuple.Sequence(chunk.Len))
			side.groups = j.appendGroups(side.groups, &tuple.Chunk{Len: chunk.Len, Columns: pipeline.Pick(nil, chunk, side.Key)})
		}
		side.rows.AppendNilRow()
	}
	for _, side := range j.sides {
		side.index.Build(side.groups, j.groupKeys.Len)
	}
	return nil
}

// appendGroups appends the group of each key, making those that are new.
func (j *join) appendGroups(groups []uint32, key *tuple.Chunk) []uint32 {
	var keys hashtable.Keys
	keys.Append(key.Columns, key.Len)
	ids := make([]uint32, key.Len)
	j.keys.Intern(&keys, tuple.Sequence(key.Len), ids)
	var founders []uint32
	for row, id := range ids {
		group := uint32(j.groupKeys.Len + len(founders))
		switch {
		case int(id) == len(j.groupOfID):
			j.groupOfID = append(j.groupOfID, group)
			fallthrough
		case slices.ContainsFunc(key.Columns, func(column *tuple.Vector) bool { return column.IsNil(row) }):
			founders = append(founders, uint32(row))
		default:
			group = j.groupOfID[id]
		}
		groups = append(groups, group)
	}
	j.groupKeys.AppendRows(key, founders)
	return groups
}

func (j *join) Parts() int { return (j.groupKeys.Len + tuple.ChunkRows - 1) / tuple.ChunkRows }

func (j *join) Emitter(inst *pipeline.Instance) func(int) error {
	sides := len(j.sides)
	p := &joinProduct{join: j, next: inst.Output(j.node), rows: make([][]uint32, sides), current: make([]uint32, sides)}
	return func(part int) error {
		for group := part * tuple.ChunkRows; group < min((part+1)*tuple.ChunkRows, j.groupKeys.Len); group++ {
			if err := p.combine(uint32(group), 0); err != nil {
				return err
			}
		}
		return p.flush()
	}
}

// joinProduct makes one instance's joined tuples.
type joinProduct struct {
	*join
	next    pipeline.Consumer
	current []uint32   // the row chosen so far on each side
	groups  []uint32   // by output tuple
	rows    [][]uint32 // by side, then by output tuple
	out     pipeline.View
	tasks   pipeline.TaskColumn
}

// combine adds every way to choose one of the group's rows from this side and the later ones.
func (p *joinProduct) combine(group uint32, from int) error {
	if from == len(p.sides) {
		return p.add(group)
	}
	side := p.sides[from]
	rows := side.index.Rows(group)
	if len(rows) == 0 && side.Optional {
		rows = []uint32{uint32(side.rows.Len - 1)}
	}
	for _, p.current[from] = range rows {
		if err := p.combine(group, from+1); err != nil {
			return err
		}
	}
	return nil
}

func (p *joinProduct) add(group uint32) error {
	p.groups = append(p.groups, group)
	for i, row := range p.current {
		p.rows[i] = append(p.rows[i], row)
	}
	if len(p.groups) < tuple.ChunkRows {
		return nil
	}
	return p.flush()
}

func (p *joinProduct) flush() error {
	n := p.node
	p.out.Start(n.Columns(), len(p.groups))
	place := 0
	show := func(chunk *tuple.Chunk, rows []uint32) []uint32 {
		for _, column := range chunk.Columns {
			p.out.Show(place, column, rows)
			place++
		}
		return rows[:0]
	}
	p.groups = show(p.groupKeys, p.groups)
	for i, side := range p.sides {
		p.rows[i] = show(side.rows, p.rows[i])
	}
	out := &p.out.Chunk
	if n.TracksTask() {
		out.Columns[n.TaskColumn()] = p.tasks.ByKey(out.Columns[:len(p.groupKeys.Columns)], out.Len, n.Tasks)
	}
	return p.next(out)
}
