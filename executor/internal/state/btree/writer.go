package btree

import "tridentctl/executor/internal/store/sstable"

// A node is full once it has so many bytes.
const (
	leafBytes   = 1 << 10
	branchBytes = 1 << 10
)

const smallRootBytes = 64

// Writer builds trees from members in rising order. The zero value is ready for Start.
type Writer struct {
	// SmallRoots makes a root hold only the place of another node, so that it is cheap to keep in memory.
	SmallRoots bool

	out    *sstable.Writer // nil for a tree in memory
	nodes  []byte          // of such a tree
	levels []openNode      // by height
	last   []byte          // the last member, in the open leaf
	err    error
}

type openNode struct {
	data, bound []byte
	entries     int
	total       int64
}

// Start begins a tree in a run. If out is nil, it is kept in memory, and FinishInMemory ends it.
func (w *Writer) Start(out *sstable.Writer) {
	w.out, w.levels, w.err = out, w.levels[:0], nil
	w.addLevel()
}

func (w *Writer) addLevel() {
	if len(w.levels) == cap(w.levels) {
		w.levels = append(w.levels, openNode{})
		return
	}
	w.levels = w.levels[:len(w.levels)+1]
	node := &w.levels[len(w.levels)-1]
	*node = openNode{data: node.data[:0], bound: node.bound[:0]}
}

// Add adds a member with a count that is not zero. It returns false after a failure, which Finish
// reports. If the members do not rise, the tree is a list, which only Set.EachInTurn can read.
func (w *Writer) Add(member []byte, count int64) bool {
	if len(w.levels[0].data) >= leafBytes {
		bound := separator(w.last, member)
		w.close(0)
		w.levels[0].bound = append(w.levels[0].bound[:0], bound...)
	}
	leaf := &w.levels[0]
	leaf.data, leaf.total = AppendEntry(leaf.data, member, count), leaf.total+count
	if len(leaf.data) >= leafBytes {
		w.last = append(w.last[:0], member...)
	}
	return w.err == nil
}

// separator returns the shortest start of b that is greater than a.
func separator(a, b []byte) []byte {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return b[:min(n+1, len(b))]
}

// close stores the open node of a height, and adds it to its parent.
func (w *Writer) close(height int) {
	if height+1 == len(w.levels) {
		w.addLevel()
	}
	if parent := &w.levels[height+1]; len(parent.data) >= branchBytes && parent.entries > 1 {
		w.close(height + 1)
	}
	node, parent := &w.levels[height], &w.levels[height+1]
	e := entry{member: node.bound, count: node.total}
	if w.out == nil {
		e.child = sstable.Attachment{Offset: int64(len(w.nodes)), Length: int64(len(node.data))}
		w.nodes = append(w.nodes, node.data...)
	} else if w.err == nil {
		e.child, w.err = w.out.Attach(node.data)
	}
	if parent.entries == 0 {
		parent.bound = append(parent.bound[:0], node.bound...)
	}
	parent.data, parent.entries, parent.total = e.appendToBranch(parent.data), parent.entries+1, parent.total+node.total
	node.data, node.entries, node.total = node.data[:0], 0, 0
}

// Finish appends the tree's stored form, or nothing if it is empty.
func (w *Writer) Finish(dst []byte) ([]byte, error) {
	for height := 0; height < len(w.levels)-1; height++ {
		w.close(height)
	}
	if top := len(w.levels) - 1; w.SmallRoots && len(w.levels[top].data) > smallRootBytes {
		w.close(top)
	}
	if root := w.levels[len(w.levels)-1].data; len(root) > 0 {
		dst = append(append(dst, byte(len(w.levels)-1)), root...)
	}
	w.out = nil
	return dst, w.err
}

// FinishInMemory returns the tree.
func (w *Writer) FinishInMemory() Tree {
	stored, _ := w.Finish(nil) // only a run can fail
	if len(stored) == 0 {
		return Tree{}
	}
	t := Tree{root: stored[1:], height: int(stored[0]), nodes: w.nodes}
	w.nodes = nil
	return t
}

// Write stores the sum of a set as one tree, and appends its stored form, or nothing if it is empty.
func (w *Writer) Write(dst []byte, out *sstable.Writer, set Set) ([]byte, error) {
	if len(set) == 1 && set[0].height == 0 && len(set[0].root) > 0 && len(set[0].root) <= leafBytes {
		return append(StartLeaf(dst), set[0].root...), nil
	}
	w.Start(out)
	if err := set.Each(w.Add); err != nil {
		return nil, err
	}
	return w.Finish(dst)
}
