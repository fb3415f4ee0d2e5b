// Package debezium is what Debezium's change events mean, whichever format carries them:
// the operations, the key, and the encodings of decimals and times.
package debezium

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
)

// Envelope is the value of `envelope` for Debezium's events.
const Envelope = "debezium"

// Advice ends a message about events that are read as plain records.
const Advice = "the records are Debezium's change events, so to read the table's current rows, " +
	"set envelope: debezium and `key`, and list the table's columns in `fields`"

// IsEvent reports whether a JSON object has the members of a change event.
func IsEvent(object []byte) bool {
	var record struct{ Op, Before, After, Payload json.RawMessage }
	if json.Unmarshal(object, &record) != nil {
		return false
	}
	if record.Op == nil && record.Payload != nil && json.Unmarshal(record.Payload, &record) != nil {
		return false
	}
	_, isChange, _ := Kind(strings.Trim(string(record.Op), `"`))
	return isChange && (record.Before != nil || record.After != nil)
}

// Kind returns what an event's `op` does to the table, and whether it does anything.
func Kind(op string) (kind plugins.ChangeKind, isChange bool, err error) {
	switch op {
	case "c", "r", "u":
		return plugins.Upsert, true, nil
	case "d":
		return plugins.Delete, true, nil
	case "t":
		return plugins.Truncate, true, nil
	case "m": // a message that an application wrote to PostgreSQL's log
		return 0, false, nil
	default:
		return 0, false, fmt.Errorf("the event's `op` is %s, and not c, r, u, d or t", field.Excerpt([]byte(op)))
	}
}

// ReadKey returns the places of the fields that def's `key` names, and reports mistakes on it.
func ReadKey(def config.Value, fields field.List) (key []int) {
	list, schema := def.Get("key"), fields.Schema()
	if len(list.Items()) == 0 && list.IsValid() {
		def.Get("envelope").Errorf("envelope %s needs `key`, the fields of the table's primary key, as in key: [id]", Envelope)
	}
	for _, item := range list.Items() {
		switch i := schema.Index(item.Text()); {
		case !item.IsValid():
		case i < 0:
			item.Errorf("unknown field %q%s; a field of the key must be listed in `fields`", item.Text(), config.Suggest(item.Text(), schema.Names()))
		case slices.Contains(key, i):
			item.Errorf("field %q is in the key twice", item.Text())
		case !fields[i].InRecord():
			item.Errorf("field %q is a `meta` field, and the key must be read from the row", item.Text())
		default:
			key = append(key, i)
		}
	}
	return key
}

// Placeholder stands for a large value that an update did not change.
const Placeholder = "__debezium_unavailable_value"

// placeholders are the JSON values that stand for Placeholder in columns of each type.
var placeholders = func() map[string]bool {
	const p = Placeholder
	const uuid = "b68a35a7-17ad-35b3-af2a-ae46edb4545a" // of version 3, made from p
	hstore, numbers := fmt.Sprintf("{%q:%[1]q}", p), strings.Trim(fmt.Sprintf("%d", []byte(p)), "[]")
	all := map[string]bool{
		hstore: true, strconv.Quote(hstore): true, `["` + uuid + `"]`: true,
		"[" + strings.ReplaceAll(numbers, " ", ",") + "]":     true,
		"[" + strings.ReplaceAll(numbers, " ", ".0,") + ".0]": true,
	}
	for _, text := range []string{p, base64.StdEncoding.EncodeToString([]byte(p)), fmt.Sprintf("%x", p)} {
		all[`"`+text+`"`], all[`["`+text+`"]`] = true, true
	}
	return all
}()

// LongestPlaceholder is at least the length of the longest of them.
const LongestPlaceholder = len("255.0,")*len(Placeholder) + 1

// IsPlaceholder reports whether a JSON value is one of them.
func IsPlaceholder(value []byte) bool {
	return len(value) > len(Placeholder) && len(value) <= LongestPlaceholder && placeholders[string(value)]
}

// ErrNoOp is why a record that is no event is a bad one.
var ErrNoOp = errors.New("this is not a Debezium change event, since it has no `op`; give the events whole, " +
	"without the ExtractNewRecordState transform, or remove `envelope` and `key` to read plain records")

// NoKey returns the error for an event whose `before` or `after` lacks a column of the key.
func NoKey(part, column string) error {
	return fmt.Errorf("the event's `%s` has no value for %q; `key` must name the table's primary key", part, column)
}
