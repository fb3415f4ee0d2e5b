package store

import (
	"fmt"
	"maps"
	"slices"

	"tridentctl/executor/internal/store/corrupt"
	"tridentctl/executor/internal/store/sstable"
)

// partCost is added to the log's size for each part. A fold reads parts one by one and
// memory holds a list of them, so many small ones must fill a segment too.
const partCost = 128

// part says where one lies that is not yet folded.
type part struct {
	file           *openFile
	offset, length int64
	sums           checksums
}

func newPart(file *openFile, offset int64, data []byte) part {
	return part{file, offset, int64(len(data)), continueChecksum(0, data)}
}

// appendTo reads the part.
func (p part) appendTo(dst []byte) ([]byte, error) {
	start := len(dst)
	dst = slices.Grow(dst, int(p.length))[:start+int(p.length)]
	n, err := p.file.readAt(dst[start:], p.offset)
	if err == nil && (int64(n) < p.length || continueChecksum(p.sums.before, dst[start:]) != p.sums) {
		err = corrupt.At(p.file.path, p.offset, "a part of a record fails its checksum")
	}
	return dst, err
}

// table is what is stored under a name, until an EmptyKind section starts another.
// The store's mu guards it. Changing files and runs needs manifestMu too.
type table struct {
	merger   Merger // nil if the table is only kept, and then all its parts are in shard 0
	resolved bool

	files []*openFile
	runs  [][]*sstable.Run // by shard, without those that are void; never changed in place
	tail  [][]part         // by shard; only ever appended to

	versions       Versions
	durableVersion uint64
	loggedBytes    int64 // since the last seal

	merges mergeState
}

// resolve gives a table that is being loaded its merger. Parts that an earlier run could
// not fold then come before those of the log.
func (t *table) resolve(name string, mergerOf func(string) Merger) error {
	if t.resolved {
		return nil
	}
	t.resolved = true
	if mergerOf != nil {
		t.merger = mergerOf(name)
	}
	t.runs = visibleRuns(t.files, t.shards())
	for _, f := range t.files {
		if t.merger == nil {
			break
		}
		for _, run := range f.sorted.Runs {
			if err := t.adopt(f, run); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) adopt(f *openFile, run *sstable.Run) error {
	if run.Shard >= t.shards() {
		return run.Damaged(fmt.Errorf("its table has no shard %d", run.Shard))
	}
	if f.kind != partsFile {
		return nil
	}
	t.versions.Committed, t.durableVersion = t.versions.Committed+1, t.durableVersion+1
	return run.Each(func(b sstable.Block) error {
		shards, err := shardsOf(t.merger, b.Data)
		if err == nil {
			t.addPart(shards, newPart(f, b.Offset, b.Data))
		}
		return b.Damaged(err)
	})
}

func (t *table) shards() int {
	if t.merger == nil {
		return 1
	}
	return t.merger.Shards()
}

// shardRange is the shards from first up to, but not including, end.
type shardRange struct{ first, end int }

// shardsOf returns the shards that a part concerns. The merger may be nil.
func shardsOf(merger Merger, data []byte) (shardRange, error) {
	if merger == nil {
		return shardRange{0, 1}, nil
	}
	shard, err := merger.ShardOf(data)
	if err != nil || shard != EveryShard {
		return shardRange{shard, shard + 1}, err
	}
	if spreader, is := merger.(Spreader); is {
		first, shards := spreader.Spread(data)
		return shardRange{first, first + shards}, nil
	}
	return shardRange{0, merger.Shards()}, nil
}

func (t *table) addPart(shards shardRange, p part) {
	if t.tail == nil {
		t.tail = make([][]part, t.shards())
	}
	for shard := shards.first; shard < shards.end; shard++ {
		t.tail[shard] = append(t.tail[shard], p)
	}
}

// isEmpty reports whether nothing durable is stored of the table.
func (t *table) isEmpty() bool {
	return t == nil || len(t.files) == 0 && !slices.ContainsFunc(t.tail, func(parts []part) bool { return len(parts) > 0 })
}

// visibleRuns lists each shard's runs from its last base on.
func visibleRuns(files []*openFile, shards int) [][]*sstable.Run {
	runs := make([][]*sstable.Run, shards)
	for _, f := range files {
		for _, run := range f.sorted.Runs {
			if f.kind == partsFile || run.Shard >= shards {
				continue
			}
			if run.Base {
				runs[run.Shard] = nil
			}
			runs[run.Shard] = append(runs[run.Shard], run)
		}
	}
	for shard := range runs {
		runs[shard] = slices.Clip(runs[shard])
	}
	return runs
}

// tables follows the records that change tables. Recovery and a live run use it alike.
type tables struct {
	latest  map[string]*table // as of the last record that was appended
	durable map[string]*table // as of the last that was synced
	next    map[string]*table // what an EmptyKind section will start, if a Disk waits for it

	beforePart func(name string) error // set during recovery
}

func newTables() *tables {
	return &tables{latest: map[string]*table{}, durable: map[string]*table{}, next: map[string]*table{}}
}

func (all *tables) get(name string) *table {
	if all.latest[name] == nil {
		all.latest[name] = new(table)
	}
	return all.latest[name]
}

// change is what one section does to a table.
type change struct {
	name    string
	table   *table
	version uint64
	shards  shardRange
	part    part // zero for an EmptyKind section
}

func (s *Section) changesTable() bool { return s.Kind == PartKind || s.Kind == EmptyKind }

// route finds the table and the shard of each section of a new record that changes one.
func (all *tables) route(record Record) (changes []change, err error) {
	counted := map[*table]bool{}
	for i := range record {
		section := &record[i]
		if !section.changesTable() {
			continue
		}
		c := change{name: section.Name}
		if section.Kind == EmptyKind {
			c.table = all.replace(c.name)
		} else {
			c.table = all.get(c.name)
			c.shards, err = all.shardsOf(c.table, section)
			if err != nil {
				return nil, fmt.Errorf("cannot load %s: %w", c.name, err)
			}
			c.table.loggedBytes += int64(len(section.Data)) + partCost
			if !counted[c.table] {
				counted[c.table] = true
				c.table.versions.Committed++
			}
		}
		c.version = c.table.versions.Committed
		changes = append(slices.Grow(changes, len(record)-i), c)
	}
	return changes, nil
}

func (all *tables) shardsOf(t *table, section *Section) (shardRange, error) {
	if all.beforePart != nil {
		if err := all.beforePart(section.Name); err != nil {
			return shardRange{}, err
		}
	}
	return shardsOf(t.merger, section.Data)
}

// replace starts a table again from nothing.
func (all *tables) replace(name string) *table {
	t := all.next[name]
	if t == nil {
		t = new(table)
	}
	delete(all.next, name)
	all.latest[name] = t
	return t
}

// locate notes where the parts of a record lie, given the offset of the record and, unless that is nil,
// the checksums of its sections.
func locate(changes []change, record Record, file *openFile, offset int64, sums []checksums) {
	for i, dataOffset := range record.located(offset) {
		switch section := &record[i]; {
		case !section.changesTable():
			continue
		case section.Kind == EmptyKind:
		case sums == nil:
			changes[0].part = newPart(file, dataOffset, section.Data)
		default:
			changes[0].part = part{file, dataOffset, int64(len(section.Data)), sums[i]}
		}
		changes = changes[1:]
	}
}

// publish takes in changes that are durable.
func (all *tables) publish(changes []change) {
	for i, c := range changes {
		if i == 0 || c.table != changes[i-1].table {
			all.durable[c.name] = c.table
		}
		c.table.durableVersion = c.version
		if c.part.file != nil {
			c.table.addPart(c.shards, c.part)
		}
	}
}

// has reports whether a table has not been emptied.
func (all *tables) has(t *table) bool {
	return slices.Contains(slices.Collect(maps.Values(all.latest)), t)
}
