package expr

import (
	"bytes"
	"encoding/json"
	"errors"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/expr/internal/jsontext"
)

// These built-ins have kernels because the VM's would round 64-bit ids, and
// would list an object's members in a different order on each run.

var (
	errNotObject = errors.New("not an object")
	errDeepJSON  = errors.New("the JSON is nested more than 256 deep")
)

func jsonOverloads() []overload {
	const j = tuple.JSON
	return []overload{
		define("fromJSON", fromJSON, j, tuple.String),
		define("keys", listMembers(func(dst, key, _ []byte) []byte { return append(dst, key...) }), tuple.ListOf(tuple.String), j),
		define("values", listMembers(func(dst, _, value []byte) []byte { return append(dst, value...) }), tuple.List, j),
		define("toPairs", listMembers(appendPair), tuple.List, j),
	}
}

func toJSON(c *call) {
	for i := range c.rows {
		c.setText(i, c.args[0].FormatJSON(c.out.Bytes, i))
	}
}

func fromJSON(c *call) {
	for i := range c.rows {
		compact := bytes.NewBuffer(c.scratch[:0])
		err := json.Compact(compact, c.args[0].Text(i))
		c.scratch = compact.Bytes()
		if err == nil && jsontext.Depth(c.scratch) > maxNesting {
			err = errDeepJSON
		}
		switch {
		case err != nil:
			c.fail(i, err)
		case jsontext.Kind(c.scratch) == 'n':
			c.out.SetNil(i)
		default:
			c.setText(i, append(c.out.Bytes, c.scratch...))
		}
	}
}

func appendPair(dst, key, value []byte) []byte {
	dst = append(append(append(dst, '['), key...), ',')
	return append(append(dst, value...), ']')
}

// listMembers makes a list of the JSON that element appends for each member.
func listMembers(element func(dst, key, value []byte) []byte) func(*call) {
	return func(c *call) {
		for i := range c.rows {
			object, start := c.args[0].Text(i), c.out.Elems.Len()
			if jsontext.Kind(object) != '{' {
				c.fail(i, errNotObject)
			} else if c.fits(i, 0) {
				for key, value := range jsontext.Items(object).Members {
					c.scratch = element(c.scratch[:0], key, value)
					_ = setFromJSON(c.out.Elems, addRow(c.out.Elems), c.scratch) // text takes any value
				}
				c.endList(i, start)
			}
		}
	}
}
