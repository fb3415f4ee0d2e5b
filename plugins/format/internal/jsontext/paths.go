package jsontext

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"tridentctl/plugins/format/internal/number"
)

// Member is a place in a JSON record that fields are read from, or from inside of.
type Member struct {
	name     string
	head     uint64 // the first eight bytes of name
	index    int    // the array element that name stands for, or -1
	fields   []int
	children []*Member
	below    []int // the fields of all descendants
	// lengths has a bit for the length of each child's name, by its first byte,
	// which rules out most other names at once.
	lengths *[256]uint32
}

// NewPaths returns the root of an empty tree.
func NewPaths() *Member { return &Member{lengths: new([256]uint32)} }

// Add makes a path, inside the given members, the source of a field. A path such as
// user.id also names a member called "user.id", as flattened logs have.
func (m *Member) Add(path string, field int, inside ...string) {
	m.add(slices.Concat(inside, []string{path}), field)
	if steps := SplitPath(path); !slices.Equal(steps, []string{path}) {
		m.add(slices.Concat(inside, steps), field)
	}
}

// SplitPath reads a.b, a[0].b, $.a.b, and $ for the whole record.
func SplitPath(path string) []string {
	if path == "$" {
		return nil
	}
	return strings.Split(strings.NewReplacer("[", ".", "]", "").Replace(strings.TrimPrefix(path, "$.")), ".")
}

func (m *Member) add(steps []string, field int) {
	if len(steps) == 0 {
		m.fields = append(m.fields, field)
		return
	}
	child := m.named([]byte(steps[0]))
	if child == nil {
		child = m.addChild(steps[0])
	}
	m.below = append(m.below, field)
	child.add(steps[1:], field)
}

func (m *Member) addChild(name string) *Member {
	// An empty name is followed by its closing quote.
	var head [8]byte
	copy(head[:], name+`"`)
	child := &Member{name: name, head: headOf(binary.LittleEndian.Uint64(head[:]), uint32(len(name))), index: -1}
	if index, err := strconv.Atoi(name); err == nil {
		child.index = index
	}
	if m.lengths == nil {
		m.lengths = new([256]uint32)
	}
	m.lengths[head[0]] |= 1 << (len(name) % 32)
	m.children = append(m.children, child)
	return child
}

// headOf keeps the first size bytes of a word.
func headOf(word uint64, size uint32) uint64 { return word & (1<<(8*min(size, 8)) - 1) }

// at returns the child whose name is text[start:end], which has no escapes.
func (m *Member) at(text []byte, start, end uint32) *Member {
	size := end - start
	head := headOf(number.WordAt(text, start), size)
	for _, child := range m.children {
		if child.head == head && len(child.name) == int(size) && (size <= 8 || child.name == string(text[start:end])) {
			return child
		}
	}
	return nil
}

func (m *Member) named(name []byte) *Member {
	for _, child := range m.children {
		if child.name == string(name) {
			return child
		}
	}
	return nil
}

func (m *Member) element(index int) *Member {
	for _, child := range m.children {
		if child.index == index {
			return child
		}
	}
	return nil
}
