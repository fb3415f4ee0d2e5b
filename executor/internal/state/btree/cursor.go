package btree

import (
	"bytes"

	"tridentctl/executor/internal/store/sstable"
)

// cursor is a place among the entries of one tree.
type cursor struct {
	tree    Tree
	path    []level // by height
	current entry
	isValid bool // false at the end, and after a failure
	err     error
}

// level is a node on the path to the current entry.
type level struct {
	at     sstable.Attachment // zero for the root
	data   []byte
	rest   []byte // the entries that have not been passed
	buffer []byte
}

func (c *cursor) open(t Tree) {
	for cap(c.path) <= t.height {
		c.path = append(c.path[:cap(c.path)], level{})
	}
	c.tree, c.path, c.err = t, c.path[:t.height+1], nil
	for i := range c.path {
		c.path[i] = level{buffer: c.path[i].buffer}
	}
	c.path[t.height].data, c.path[t.height].rest = t.root, t.root
}

// take reads the next entry of the node at a height. It returns false at the node's end, and after a failure.
func (c *cursor) take(e *entry, height int) bool {
	node := &c.path[height]
	if len(node.rest) == 0 || c.err != nil {
		return false
	}
	var ok bool
	node.rest, ok = e.read(node.rest, height)
	if !ok {
		c.err = c.tree.malformed()
	}
	return ok
}

// enter goes to the start of a node. The last one of each height need not be read again.
func (c *cursor) enter(height int, at sstable.Attachment) {
	node := &c.path[height]
	if c.tree.run == nil {
		node.data = c.tree.nodes[at.Offset:][:at.Length]
	} else if node.at != at && c.err == nil {
		node.at = at
		node.data, c.err = c.tree.run.ReadAttachment(&node.buffer, at)
	}
	node.rest = node.data
}

// next goes to the next entry, or after open to the first.
func (c *cursor) next() {
	for height := 0; height < len(c.path); {
		switch {
		case !c.take(&c.current, height):
			height++
		case height == 0:
			c.isValid = true
			return
		default:
			height--
			c.enter(height, c.current.child)
		}
	}
	c.isValid = false
}

// seek goes to the first entry that is not less than member, and returns the sum of the counts before it.
func (c *cursor) seek(member []byte) (before int64) {
	c.path[c.tree.height].rest = c.tree.root
	for height := c.tree.height; height > 0; height-- {
		var child entry
		c.take(&child, height)
		before += c.skipChildren(&child, height, member)
		c.enter(height-1, child.child)
	}
	for c.next(); c.isValid && bytes.Compare(c.current.member, member) < 0; c.next() {
		before += c.current.count
	}
	return before
}

// skipChildren moves child on to the one in which member belongs, and returns the total of those passed.
func (c *cursor) skipChildren(child *entry, height int, member []byte) (passed int64) {
	for {
		var following entry
		rest := c.path[height].rest
		if !c.take(&following, height) || bytes.Compare(following.member, member) > 0 {
			c.path[height].rest = rest
			return passed
		}
		passed, *child = passed+child.count, following
	}
}

// addCounts adds to counts those of some members, which are in rising order and belong in the
// node at a height. It reads each node below that once at most.
func (c *cursor) addCounts(height int, members [][]byte, counts []int64) {
	if height == 0 {
		c.addLeafCounts(members, counts)
		return
	}
	var child, following entry
	for more := c.take(&child, height); more && len(members) > 0; child = following {
		more = c.take(&following, height)
		n := 0
		for n < len(members) && (!more || bytes.Compare(members[n], following.member) < 0) {
			n++
		}
		if n > 0 {
			c.enter(height-1, child.child)
			c.addCounts(height-1, members[:n], counts[:n])
		}
		members, counts = members[n:], counts[n:]
	}
}

func (c *cursor) addLeafCounts(members [][]byte, counts []int64) {
	var e entry
	for i := 0; i < len(members) && c.take(&e, 0); {
		for ; i < len(members); i++ {
			order := bytes.Compare(members[i], e.member)
			if order > 0 {
				break
			}
			if order == 0 {
				counts[i] += e.count
			}
		}
	}
}
