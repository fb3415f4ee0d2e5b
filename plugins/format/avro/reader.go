package avro

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"tridentctl/plugins/format/internal/record"
	"tridentctl/plugins/tuple"
)

const mostNesting = 256

var (
	errEndsEarly  = errors.New("the data ends in the middle of a value")
	errBadNumber  = errors.New("a number takes more than 64 bits")
	errBadBoolean = errors.New("a boolean is neither 0 nor 1")
	errBadIndex   = errors.New("a union or an enum has no such choice")
	errTooDeep    = fmt.Errorf("nesting is deeper than the limit of %d", mostNesting)
	errTooMany    = fmt.Errorf("it claims more than %d values for each of its bytes, which is the limit", mostNesting)
	errNotJSON    = errors.New("a string that the schema calls JSON is not")
)

// reader takes values from the front of some data. After an error there is no more data.
type reader struct {
	data []byte
	at   int
	err  error
	// budget is how many more records and elements may be visited. Nulls and empty records
	// take no bytes, so the data's length alone would not bound the work.
	budget int
	depth  int

	value record.Value // the last that was read
	uuid  []byte
	json  []byte
	// jsonBytes is the most that the JSON of one value may take, and flaw why it is of no use.
	jsonBytes int
	flaw      error
}

func (r *reader) reset(data []byte) {
	r.data, r.at, r.err, r.depth, r.budget = data, 0, nil, 0, mostNesting*(len(data)+mostNesting)
}

func (r *reader) fail(err error) { r.at, r.err = len(r.data), cmp.Or(r.err, err) }

func (r *reader) long() int64 {
	var x uint64
	for at, shift := r.at, uint(0); at < len(r.data); at, shift = at+1, shift+7 {
		b := r.data[at]
		if shift == 63 && b > 1 {
			r.fail(errBadNumber)
			return 0
		}
		if x |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			r.at = at + 1
			return int64(x>>1) ^ -int64(x&1)
		}
	}
	r.fail(errEndsEarly)
	return 0
}

func (r *reader) take(size int64) []byte {
	if uint64(size) > uint64(len(r.data)-r.at) {
		r.fail(errEndsEarly)
		return nil
	}
	r.at += int(size)
	return r.data[r.at-int(size) : r.at]
}

func (r *reader) bytes() []byte { return r.take(r.long()) }

// choice reads the index of one of some choices, and gives -1 after an error.
func (r *reader) choice(choices int) int {
	if i := r.long(); uint64(i) < uint64(choices) && r.err == nil {
		return int(i)
	}
	r.fail(errBadIndex)
	return -1
}

// enter reports whether a value that holds others may be read. If so, the caller lowers depth after it.
func (r *reader) enter() bool {
	switch r.budget--; {
	case r.budget < 0:
		r.fail(errTooMany)
	case r.depth == mostNesting:
		r.fail(errTooDeep)
	case r.err == nil:
		r.depth++
		return true
	}
	return false
}

// block returns how many elements of an array or a map come next, and 0 at its end.
func (r *reader) block() int {
	count := r.long()
	if count < 0 {
		count = -count
		r.long() // the block's size
	}
	if uint64(count) > uint64(max(r.budget, 0)) {
		r.fail(errTooMany)
	}
	if r.err != nil {
		return 0
	}
	r.budget -= int(count)
	return int(count)
}

// elements calls read at each element of an array, or each value of a map.
func (r *reader) elements(n *node, read func(index int, key []byte)) {
	for index, count := 0, r.block(); count > 0; count = r.block() {
		for end := index + count; index < end && r.err == nil; index++ {
			var key []byte
			if n.encoding == mapEncoding {
				key = r.bytes()
			}
			read(index, key)
		}
	}
}

// scalar reads a value that holds no others.
func (r *reader) scalar(n *node) *record.Value {
	v := &r.value
	v.Kind, v.Bytes = n.kind, nil
	switch n.encoding {
	case longEncoding:
		v.Int, v.Unit = r.long(), n.unit
	case bytesEncoding:
		v.Bytes, v.Int = r.bytes(), int64(n.scale)
	case doubleEncoding:
		if b := r.take(8); b != nil {
			v.Float = math.Float64frombits(binary.LittleEndian.Uint64(b))
		}
	case floatEncoding:
		if b := r.take(4); b != nil {
			v.Float = float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
		}
	case booleanEncoding:
		if b := r.take(1); b != nil && b[0] <= 1 {
			v.Int = int64(b[0])
		} else {
			r.fail(errBadBoolean)
		}
	case enumEncoding:
		if i := r.choice(len(n.symbols)); i >= 0 {
			v.Bytes = n.symbols[i]
		}
	case fixedEncoding:
		v.Bytes, v.Int = r.take(int64(n.size)), int64(n.scale)
	case uuidEncoding:
		if b := r.take(16); b != nil {
			r.uuid = fmt.Appendf(r.uuid[:0], "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
			v.Bytes = r.uuid
		}
	case bigDecimalEncoding:
		inner := reader{data: r.bytes()}
		if v.Bytes, v.Int = inner.bytes(), inner.long(); inner.err != nil {
			r.fail(inner.err)
		}
	case variableDecimalEncoding:
		v.Int, v.Bytes = r.long(), r.bytes()
	}
	return v
}

// skip passes over a value.
func (r *reader) skip(n *node) {
	switch {
	case n.encoding == longEncoding:
		r.long()
	case n.encoding == bytesEncoding:
		r.bytes()
	case n.encoding < unionEncoding:
		r.scalar(n)
	case n.encoding == unionEncoding:
		if i := r.choice(len(n.children)); i >= 0 {
			r.skip(n.children[i])
		}
	case !r.enter():
	case n.encoding == recordEncoding:
		r.budget -= len(n.children)
		for _, child := range n.children {
			r.skip(child)
		}
		r.depth--
	default:
		r.elements(n, func(int, []byte) { r.skip(n.children[0]) })
		r.depth--
	}
}

// toJSON reads a value as JSON, in which a union is its branch's value. The text is lent until the next call.
func (r *reader) toJSON(n *node) (text []byte, flaw error) {
	r.json, r.flaw = r.json[:0], nil
	r.appendJSON(n)
	return r.json, r.flaw
}

func (r *reader) appendJSON(n *node) {
	switch {
	case len(r.json) > r.jsonBytes:
		if r.flaw == nil {
			r.flaw = fmt.Errorf("as JSON it is longer than max_record_bytes (%d)", r.jsonBytes)
		}
		r.skip(n)
	case n.encoding < unionEncoding:
		r.appendValue(r.scalar(n))
	case n.encoding == unionEncoding:
		if i := r.choice(len(n.children)); i >= 0 {
			r.appendJSON(n.children[i])
		}
	case r.enter():
		r.appendNested(n)
		r.depth--
	}
}

func (r *reader) appendValue(v *record.Value) {
	if v.Kind == record.JSON && !json.Valid(v.Bytes) {
		v.Kind, r.flaw = record.Text, cmp.Or(r.flaw, errNotJSON)
	}
	var flaw error
	r.json, flaw = v.AppendJSON(r.json)
	r.flaw = cmp.Or(r.flaw, flaw)
}

func (r *reader) appendNested(n *node) {
	brackets := "{}"
	if n.encoding == arrayEncoding {
		brackets = "[]"
	}
	r.json = append(r.json, brackets[0])
	add := func(index int, name []byte, child *node) {
		if index > 0 && len(r.json) <= r.jsonBytes {
			r.json = append(r.json, ',')
		}
		switch {
		case len(r.json) > r.jsonBytes:
		case n.encoding == recordEncoding:
			r.json = append(tuple.QuoteJSON(r.json, name), ':')
		case n.encoding == mapEncoding:
			r.appendValue(&record.Value{Kind: record.Text, Bytes: name})
			r.json = append(r.json, ':')
		}
		r.appendJSON(child)
	}
	if n.encoding == recordEncoding {
		r.budget -= len(n.children)
		for i, child := range n.children {
			add(i, []byte(n.fields[i].Name), child)
		}
	} else {
		r.elements(n, func(index int, key []byte) { add(index, key, n.children[0]) })
	}
	r.json = append(r.json, brackets[1])
}
