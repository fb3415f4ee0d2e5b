package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	library "github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"tridentctl/plugins/timefmt"
	"tridentctl/plugins/tuple"
)

// Built-ins that have no kernel run in expr-lang's VM, one call at a time.

func vmOverloads() []overload {
	const s, i, j = tuple.String, tuple.Int, tuple.JSON
	all := []overload{
		prepared("splitAfter", prepareVM, tuple.ListOf(s), s, s, i).withOptional(1),
		prepared("toBase64", prepareVM, s, s), prepared("fromBase64", prepareVM, s, s),
		prepared("fromPairs", prepareVM, j, tuple.List), prepared("bitnot", prepareVM, i, i),
		prepared(".AddDate", prepareAddDate, tuple.Time, tuple.Time, i, i, i),
		prepared(".Truncate", prepareVM, tuple.Time, tuple.Time, duration),
		prepared(".Round", prepareVM, tuple.Time, tuple.Time, duration),
	}
	for _, name := range strings.Fields("bitand bitor bitxor bitnand bitshl bitshr bitushr") {
		all = append(all, prepared(name, prepareVM, i, i, i))
	}
	return all
}

func vmListOverloads(name string, args []*node) []overload {
	list, numbers := listType(args[0].typ), tuple.ListOf(tuple.Float)
	if list.Scalar() == tuple.Bytes && (name == "sort" || name == "min" || name == "max") {
		return nil // the VM would order them by their base64
	}
	var o overload
	switch name {
	case "type":
		o = prepared(name, prepareVM, tuple.String, args[0].typ)
	case "reverse", "uniq":
		o = prepared(name, prepareVM, list, list)
	case "sort":
		o = prepared(name, prepareVM, list, list, tuple.String).withOptional(1)
	case "take":
		o = prepared(name, prepareVM, list, list, tuple.Int)
	case "min", "max":
		o = prepared(name, prepareVM, list.Elem(), list)
	case "mean", "median":
		o = prepared(name, prepareVM, tuple.Float, numbers)
		if len(args) > 1 {
			o.params = slices.Repeat(types{tuple.Float}, len(args))
		}
	case "flatten":
		flat := list
		for flat.Elem().IsList() {
			flat = flat.Elem()
		}
		o = prepared(name, prepareVM, flat, list)
	case "concat":
		for _, arg := range args {
			var ok bool
			list, ok = commonType(list, listType(arg.typ))
			if !ok {
				list = tuple.List
			}
		}
		o = prepared(name, prepareVM, list, slices.Repeat(types{list}, len(args))...)
	case "merge":
		o = prepared(name, prepareVM, tuple.JSON, slices.Repeat(types{tuple.JSON}, len(args))...)
	default:
		return nil
	}
	return []overload{o}
}

func prepareAddDate(ch *checker, n *node) func(*call) {
	if _, known := ch.clockOf(n); !known {
		return nil
	}
	return prepareVM(ch, n)
}

func prepareVM(ch *checker, n *node) func(*call) {
	names := make([]string, len(n.args))
	for k := range names {
		names[k] = fmt.Sprintf("a%d", k)
	}
	source := fmt.Sprintf("%s(%s)", n.name, strings.Join(names, ", "))
	if n.form == formMethod {
		source = fmt.Sprintf("a0.%s(%s)", n.name, strings.Join(names[1:], ", "))
	}
	program, err := library.Compile(source)
	if err != nil {
		ch.errorf(n.at, "%v", plainError(err))
		return nil
	}
	summarises := slices.Contains([]string{"min", "max", "mean", "median"}, n.name)
	return func(c *call) {
		if c.machine == nil {
			c.machine = &vm.VM{}
		}
		env := make(map[string]any, len(names))
		for i := range c.rows {
			if !c.fitsArguments(i) {
				continue
			}
			for k, name := range names {
				env[name] = goValue(c.args[k], i)
			}
			if t, ok := env["a0"].(time.Time); ok && n.args[0].zone != nil {
				env["a0"] = t.In(n.args[0].zone)
			}
			if list, ok := env["a0"].([]any); ok && summarises {
				if list = slices.DeleteFunc(list, func(x any) bool { return x == nil }); len(list) == 0 {
					c.out.SetNil(i)
					continue
				}
				env["a0"] = list
			}
			c.runVM(i, program, env)
		}
	}
}

func (c *call) runVM(i int, program *vm.Program, env map[string]any) {
	result, err := c.machine.Run(program, env)
	if err == nil {
		err = setGoValue(c.out, i, result)
	}
	if err != nil {
		c.fail(i, plainError(err))
	}
}

// plainError drops the library's quotation of a source that the user never wrote.
func plainError(err error) error {
	if located := (*file.Error)(nil); errors.As(err, &located) {
		return errors.New(shorten(located.Message))
	}
	return err
}

func goValue(v *tuple.Vector, i int) any {
	if v.IsNil(i) {
		return nil
	}
	if v.Type.IsDecimal() {
		return json.Number(v.FormatJSON(nil, i))
	}
	switch v.Type {
	case tuple.Nil:
		return nil
	case tuple.String:
		return string(v.Text(i))
	case tuple.Bytes:
		return string(v.FormatPlain(nil, i))
	case tuple.Int:
		return int(v.Ints[i])
	case tuple.Float:
		return v.Floats[i]
	case tuple.Bool:
		return v.Ints[i] != 0
	case tuple.Time:
		return time.Unix(0, v.Ints[i]).UTC()
	case duration:
		return time.Duration(v.Ints[i])
	case tuple.JSON:
		var value any
		decoder := json.NewDecoder(bytes.NewReader(v.Text(i)))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // the value is valid
		return withNumbers(value)
	}
	list := make([]any, v.Spans[i].Len())
	for k := range list {
		list[k] = goValue(v.Elems, int(v.Spans[i].Start)+k)
	}
	return list
}

// withNumbers makes whole numbers ints, so that ids keep their digits. One that
// is too large even for that stays as its text.
func withNumbers(value any) any {
	switch x := value.(type) {
	case json.Number:
		if whole, err := x.Int64(); err == nil {
			return int(whole)
		}
		if number, err := x.Float64(); err == nil && strings.ContainsAny(x.String(), ".eE") {
			return number
		}
	case []any:
		for k := range x {
			x[k] = withNumbers(x[k])
		}
	case map[string]any:
		for key := range x {
			x[key] = withNumbers(x[key])
		}
	}
	return value
}

// setGoValue stores a result of the VM by way of JSON, which checks its type.
func setGoValue(dst *tuple.Vector, i int, value any) (err error) {
	switch x := value.(type) {
	case time.Time:
		if dst.Type == tuple.Time {
			dst.Ints[i], err = timefmt.FromTime(x)
			return err
		}
	case float64:
		if dst.Type == tuple.Float && x-x == 0 {
			dst.Floats[i] = x
			return nil
		}
	case map[any]any:
		members := make(map[string]any, len(x))
		for key, member := range x {
			members[fmt.Sprint(key)] = member
		}
		value = members
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("the result is not %s: %w", describe(dst.Type), err)
	}
	return setFromJSON(dst, i, bytes.TrimSpace(text.Bytes()))
}
