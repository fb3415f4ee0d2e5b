package upsert

import (
	"bytes"
	"slices"

	"tridentctl/executor/internal/state"
	"tridentctl/plugins"
	"tridentctl/plugins/hashtable"
	"tridentctl/plugins/tuple"
)

const (
	// leastCompacted is the number of changes in a shard's log below which repeats are left in it.
	leastCompacted = 1 << 14
	// mostKept is the number of changes in a shard's log above which its memory is not used again.
	mostKept = 1 << 12
	// snapshotSealBytes is how much of a snapshot is held at once, so that it stays in the processor's cache.
	snapshotSealBytes = 2 << 20
	// changeOverhead is about the memory of a change apart from its row.
	changeOverhead = 24
)

// Log is a run of changes, split by shard, that waits for its turn at the table. One
// goroutine fills it.
type Log struct {
	schema tuple.Schema
	shards [state.Shards]shardLog
	count  int // changes added

	spool     *Spool
	heldBytes int  // about those of the changes that are not sealed
	isSealed  bool // some are
	// mayRepeat is set unless the log only sets distinct keys, perhaps after a Truncate.
	mayRepeat bool
	truncates bool // its first change is a Truncate, which is in no shard's list
	hasOthers bool // it has any other change

	// handovers are the only changes whose order matters across shards.
	handovers []handover
	// lastDelete is the last linked Delete, unless it is among the handovers already.
	lastDelete *handover

	keys hashtable.Keys // of the changes being added
}

// shardLog is one shard's changes, in order.
type shardLog struct {
	// sealed has the first changes of a large log, in the form of parts. The lists below have the rest.
	sealed        []blob
	sealedChanges int

	keys    hashtable.Keys
	kinds   []plugins.ChangeKind
	rows    *tuple.Chunk // one for each Upsert and Hide
	patches []patch

	// The changes before pinned stay in place, since patches or handovers refer to them.
	pinned, pinnedRows int
	compactAt          int

	// Changes that are being added, whose keys and rows have yet to be copied.
	newKeys, newRows []uint32
	scratch          []byte
}

// patch lists the fields that a change left as they were.
type patch struct {
	change int // counting those that are sealed
	fields []int
	order  int // among the log's changes
	where  string
}

// handover is one half of a change of key: the Delete of the old key, whose row is set
// aside, or the Upsert of the new one, which takes unchanged values from that row.
type handover struct {
	shard, change int
	link          []byte // the same in both halves
	// followsOther is set if the Delete before this one had another link, and was left out of the handovers.
	followsOther bool
}

// NewLog returns an empty log of changes to rows with these fields.
func NewLog(schema tuple.Schema, spool *Spool) *Log { return &Log{schema: schema, spool: spool} }

// Len returns the number of changes that were added.
func (l *Log) Len() int { return l.count }

// Reset empties the log.
func (l *Log) Reset() {
	for shard := range l.shards {
		l.shards[shard].reset()
	}
	l.count, l.handovers, l.lastDelete = 0, nil, nil
	l.heldBytes, l.isSealed, l.mayRepeat, l.truncates, l.hasOthers = 0, false, false, false, false
}

func (s *shardLog) reset() {
	s.dropUnsealed()
	s.sealed, s.sealedChanges, s.patches = nil, 0, nil
}

func (s *shardLog) dropUnsealed() {
	switch {
	case cap(s.kinds) > mostKept:
		*s = shardLog{sealed: s.sealed, sealedChanges: s.sealedChanges, patches: s.patches}
	case len(s.kinds) > 0:
		s.keys.Reset()
		s.rows.Reset()
		s.kinds, s.newKeys, s.newRows = s.kinds[:0], s.newKeys[:0], s.newRows[:0]
		s.pinned, s.pinnedRows, s.compactAt = 0, 0, 0
	}
}

// len counts the sealed changes too.
func (s *shardLog) len() int { return s.sealedChanges + len(s.kinds) }

func (l *Log) shard(shard int) *shardLog {
	s := &l.shards[shard]
	if s.rows == nil {
		s.rows = tuple.NewChunk(l.schema)
	}
	return s
}

// Add copies changes to the end of the log.
func (l *Log) Add(c *plugins.Changes) error {
	l.keys.Reset()
	l.keys.Append([]*tuple.Vector{c.Keys}, c.Rows.Len)
	rest := *c // its lists lose their entries as the rows pass
	for row := range c.Rows.Len {
		kind := plugins.Upsert
		if len(c.Kinds) > 0 {
			kind = c.Kinds[row]
		}
		if kind == plugins.Truncate {
			l.addTruncate(c)
			continue
		}
		if len(rest.Moves)+len(rest.Unchanged)+len(rest.Links) > 0 {
			l.addExtras(&rest, row, kind)
			l.mayRepeat = true
		}
		l.hasOthers, l.mayRepeat = true, l.mayRepeat || !c.Distinct
		s := l.shard(l.keys.Shard(row))
		s.kinds, s.newKeys = append(s.kinds, kind), append(s.newKeys, uint32(row))
		if hasRow(kind) {
			s.newRows = append(s.newRows, uint32(row))
		}
	}
	for shard := range l.shards {
		s := &l.shards[shard]
		s.copyNew(&l.keys, c)
		if !c.Distinct && len(s.kinds) >= max(leastCompacted, s.compactAt) {
			s.compact(l.schema)
		}
	}
	l.count += c.Rows.Len
	return l.sealIfLarge(c)
}

// sealIfLarge moves the log's changes to the spool, once there are enough of them.
func (l *Log) sealIfLarge(added *plugins.Changes) error {
	limit := l.spool.logBytes
	if added.Distinct {
		limit = min(limit, snapshotSealBytes)
	}
	l.heldBytes += changeOverhead*added.Rows.Len + sizeOf(added.Rows)
	if l.heldBytes <= limit {
		return nil
	}
	l.heldBytes = 0 // compact may have freed much
	for shard := range l.shards {
		if s := &l.shards[shard]; len(s.kinds) > 0 {
			l.heldBytes += changeOverhead*len(s.kinds) + sizeOf(s.rows)
		}
	}
	if 2*l.heldBytes <= limit {
		return nil
	}
	l.heldBytes, l.isSealed = 0, true
	for shard := range l.shards {
		if err := l.shards[shard].seal(shard, l.spool); err != nil {
			return err
		}
	}
	return nil
}

func sizeOf(rows *tuple.Chunk) (size int) {
	for _, column := range rows.Columns {
		size += column.Size()
	}
	return size
}

func hasRow(kind plugins.ChangeKind) bool { return kind == plugins.Upsert || kind == plugins.Hide }

func (s *shardLog) copyNew(keys *hashtable.Keys, c *plugins.Changes) {
	if len(s.newKeys) > 0 {
		for _, column := range s.rows.Columns {
			reserve(column)
		}
		s.keys.Take(keys, s.newKeys)
		s.rows.AppendRows(c.Rows, s.newRows)
		s.newKeys, s.newRows = s.newKeys[:0], s.newRows[:0]
	}
}

// reserve doubles the room of a vector that is nearly full. Left to append, it would grow
// by a quarter at a time, and a large load would be copied five times over.
func reserve(v *tuple.Vector) {
	v.Ints, v.Floats, v.Decimals, v.Spans, v.Bytes = doubled(v.Ints), doubled(v.Floats), doubled(v.Decimals), doubled(v.Spans), doubled(v.Bytes)
}

func doubled[T any](s []T) []T {
	if 8*len(s) <= 7*cap(s) {
		return s
	}
	return append(make([]T, 0, 2*cap(s)), s...)
}

// addRowless adds a change to a shard, whose key is not among those of c.
func (l *Log) addRowless(s *shardLog, c *plugins.Changes, kind plugins.ChangeKind, key *hashtable.Keys) {
	s.copyNew(&l.keys, c)
	s.keys.Take(key, []uint32{0})
	s.kinds = append(s.kinds, kind)
}

// pinNext keeps the changes so far in place, and the next one too.
func (s *shardLog) pinNext(kind plugins.ChangeKind) {
	s.pinned, s.pinnedRows = len(s.kinds)+1, s.rows.Len+len(s.newRows)
	if hasRow(kind) {
		s.pinnedRows++
	}
}

func (l *Log) addTruncate(c *plugins.Changes) {
	if !l.hasOthers {
		l.truncates = true
		return
	}
	l.mayRepeat = true
	ignored := keyOf(nil)
	for shard := range l.shards {
		s := l.shard(shard)
		s.pinNext(plugins.Truncate)
		l.addRowless(s, c, plugins.Truncate, ignored)
	}
}

// addExtras takes what the lists of rest say about a row that is about to be added.
func (l *Log) addExtras(rest *plugins.Changes, row int, kind plugins.ChangeKind) {
	var fields []int
	for len(rest.Unchanged) > 0 && rest.Unchanged[0].Row <= row {
		if rest.Unchanged[0].Row == row && hasRow(kind) {
			fields = append(fields, rest.Unchanged[0].Field)
		}
		rest.Unchanged = rest.Unchanged[1:]
	}
	var link []byte
	if len(rest.Links) > 0 && rest.Links[0].Row == row {
		link, rest.Links = bytes.Clone(rest.Links[0].ID), rest.Links[1:]
	}
	isMove := len(rest.Moves) > 0 && rest.Moves[0].Row == row
	if isMove {
		l.addOldKey(rest, rest.Moves[0].OldKey, fields != nil)
		link, rest.Moves = nil, rest.Moves[1:]
	}

	shard := l.keys.Shard(row)
	s := l.shard(shard)
	this := handover{shard: shard, change: s.len(), link: link}
	switch {
	case kind == plugins.Delete && link != nil:
		s.pinNext(kind)
		this.followsOther = l.lastDelete != nil && !bytes.Equal(l.lastDelete.link, link)
		if l.lastDelete != nil && !this.followsOther {
			l.handovers = l.allHandovers() // a repeat, so the earlier one has the row
		}
		l.lastDelete = new(this)
	case fields != nil:
		s.pinNext(kind)
		p := patch{change: this.change, fields: fields, order: l.count + row}
		if rest.Where != nil {
			p.where = rest.Where(row)
		}
		s.patches = append(s.patches, p)
		if isMove || link != nil {
			l.handovers, l.lastDelete = append(l.allHandovers(), this), nil
		}
	}
}

// addOldKey deletes the key that a row moves away from.
func (l *Log) addOldKey(c *plugins.Changes, text []byte, isHandedOver bool) {
	key := keyOf(text)
	shard := key.Shard(0)
	s := l.shard(shard)
	if isHandedOver {
		s.pinNext(plugins.Delete)
		l.lastDelete = &handover{shard: shard, change: s.len()}
	}
	l.addRowless(s, c, plugins.Delete, key)
}

// keyOf returns a list of one key.
func keyOf(text []byte) *hashtable.Keys {
	keys := new(hashtable.Keys)
	keys.Append([]*tuple.Vector{{Type: tuple.String, Bytes: text, Spans: []tuple.Span{{End: uint32(len(text))}}}}, 1)
	return keys
}

// allHandovers includes the last Delete, whose other half may be in a later log.
func (l *Log) allHandovers() []handover {
	if l.lastDelete == nil {
		return l.handovers
	}
	return append(l.handovers, *l.lastDelete)
}

// compact keeps only the last change of each key, among those that are not pinned. So a
// log's memory follows its keys, and not the number of changes.
func (s *shardLog) compact(schema tuple.Schema) {
	var distinct hashtable.Table
	n := len(s.kinds) - s.pinned
	ids := make([]uint32, n)
	distinct.Intern(&s.keys, tuple.Sequence(len(s.kinds))[s.pinned:], ids)
	if 2*distinct.Len() > n {
		s.compactAt = 4 * len(s.kinds) // little to gain, as in a first load
		return
	}
	last := make([]int, distinct.Len())
	for i, id := range ids {
		last[id] = i
	}
	changes, rows := slices.Clone(tuple.Sequence(s.pinned)), slices.Clone(tuple.Sequence(s.pinnedRows))
	kinds, row := slices.Clone(s.kinds[:s.pinned]), uint32(s.pinnedRows)
	for i, kind := range s.kinds[s.pinned:] {
		isLast := last[ids[i]] == i
		if isLast {
			changes, kinds = append(changes, uint32(s.pinned+i)), append(kinds, kind)
		}
		if isLast && hasRow(kind) {
			rows = append(rows, row)
		}
		if hasRow(kind) {
			row++
		}
	}
	oldKeys, oldRows := s.keys, s.rows
	s.keys, s.kinds, s.rows, s.compactAt = hashtable.Keys{}, kinds, tuple.NewChunk(schema), 2*len(kinds)
	s.keys.Take(&oldKeys, changes)
	s.rows.AppendRows(oldRows, rows)
}
