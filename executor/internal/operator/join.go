package operator

import (
	"slices"

	"tridentctl/executor/internal/keyed"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
	"tridentctl/topology"
)

// join joins its inputs within a batch.
type join struct {
	node  *node
	sides []*joinSide
	// Each distinct key is a group, and so is each tuple with a nil in its key.
	keys      hashtable.Table
	groupOfID []uint32
	groupKeys *tuple.Chunk
}

type joinSide struct {
	topology.JoinSide
	held
	rows   *tuple.Chunk // the other fields, then a row of nils
	groups []uint32     // by row
	index  keyed.Index
}

func newJoin(n *node, step *topology.Join) *join {
	j := &join{node: n, groupKeys: tuple.NewChunk(n.Schema[:len(step.Sides[0].Key)])}
	place := len(j.groupKeys.Columns)
	columns := n.newChunk().Columns
	for _, side := range step.Sides {
		rows := &tuple.Chunk{Columns: columns[place : place+len(side.Others)]}
		j.sides = append(j.sides, &joinSide{JoinSide: side, rows: rows})
		place += len(side.Others)
	}
	return j
}

func (j *join) open(l *lane, side int) consumer { return j.sides[side].open(l, side) }

func (j *join) reset() {
	j.keys.Reset()
	j.groupKeys.Reset()
	j.groupOfID = j.groupOfID[:0]
	for _, side := range j.sides {
		side.reset()
		side.rows.Reset()
		side.groups = side.groups[:0]
	}
}

func (j *join) seal() error {
	for _, side := range j.sides {
		if err := side.seal(); err != nil {
			return err
		}
		for _, chunk := range side.chunks {
			side.rows.AppendRows(&tuple.Chunk{Columns: pick(nil, chunk, side.Others)}, tuple.Sequence(chunk.Len))
			side.groups = j.appendGroups(side.groups, &tuple.Chunk{Len: chunk.Len, Columns: pick(nil, chunk, side.Key)})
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

func (j *join) parts() int     { return (j.groupKeys.Len + tuple.ChunkRows - 1) / tuple.ChunkRows }
func (j *join) weight(int) int { return keyWeight * tuple.ChunkRows }

func (j *join) emitter(l *lane) func(int) error {
	sides := len(j.sides)
	p := &joinProduct{join: j, next: l.output(j.node), rows: make([][]uint32, sides), current: make([]uint32, sides)}
	return func(part int) error {
		for group := part * tuple.ChunkRows; group < min((part+1)*tuple.ChunkRows, j.groupKeys.Len); group++ {
			if err := p.combine(uint32(group), 0); err != nil {
				return err
			}
		}
		return p.flush()
	}
}

// joinProduct makes one lane's joined tuples.
type joinProduct struct {
	*join
	next    consumer
	current []uint32   // the row chosen so far on each side
	groups  []uint32   // by output tuple
	rows    [][]uint32 // by side, then by output tuple
	out     view
	tasks   taskColumn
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
	p.out.start(n.width()+1, len(p.groups))
	place := 0
	show := func(chunk *tuple.Chunk, rows []uint32) []uint32 {
		for _, column := range chunk.Columns {
			p.out.show(place, column, rows)
			place++
		}
		return rows[:0]
	}
	p.groups = show(p.groupKeys, p.groups)
	for i, side := range p.sides {
		p.rows[i] = show(side.rows, p.rows[i])
	}
	out := &p.out.chunk
	if n.tracksTask() {
		out.Columns[n.width()] = p.tasks.byKey(out.Columns[:len(p.groupKeys.Columns)], out.Len, n.Tasks)
	}
	return p.next(out)
}
