package field

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"tridentctl/plugins/config"
)

// NilOption declares `nil_values` for all the fields of a text format.
var NilOption = config.Field{Name: "nil_values", Shape: config.ListOf(config.String), Doc: `Texts that are nil in any field, such as '\N' or N/A.`}

// ReadNilValues gives the fields the `nil_values` of def and their own. A text format calls it.
func (l List) ReadNilValues(def config.Value) {
	shared := def.Get(NilOption.Name).Texts()
	for _, f := range l {
		f.hasNilOption = true
		if own := f.Def.Get(NilOption.Name); f.InRecord() && (!own.IsSet() || len(own.Items()) > 0) {
			f.nilValues = slices.Concat(shared, own.Texts())
		}
	}
}

// RefuseNilValues reports each `nil_values` in a `fields` section whose values do not come from a text format.
func RefuseNilValues(section config.Value) {
	for _, e := range section.Entries() {
		if v := e.Value.Get(NilOption.Name); v.IsGiven() {
			v.Errorf("`nil_values` is for text formats; here, turn such a value into nil with `each`")
		}
	}
}

// HasNilValues reports whether IsNil holds for any text.
func (f *Field) HasNilValues() bool { return len(f.nilValues) > 0 }

// IsNil reports whether a text is one of the field's `nil_values`.
func (f *Field) IsNil(text []byte) bool {
	for _, value := range f.nilValues {
		if string(text) == value {
			return true
		}
	}
	return false
}

var (
	usualNilWords = strings.Fields(`\n n/a #n/a na n.a. <na> nan nat null (null) <nil> nil none undefined unknown missing - -- . ? inf -inf infinity -infinity`)
	usualNilDates = []string{"0000-00-00", "0001-01-01", "9999-12-31"}
)

// LooksNil reports whether a text is one that programs and people often write for no value.
func LooksNil(text []byte) bool {
	const longest = 40
	return len(text) <= longest && (slices.Contains(usualNilWords, string(bytes.ToLower(text))) ||
		slices.ContainsFunc(usualNilDates, func(date string) bool { return bytes.HasPrefix(text, []byte(date)) }))
}

// nilAdvice ends the message about a value that cannot be read.
func (f *Field) nilAdvice(text []byte) string {
	if !f.hasNilOption || !LooksNil(text) {
		return ""
	}
	return fmt.Sprintf("; if it stands for no value, set nil_values: ['%s']", text)
}
