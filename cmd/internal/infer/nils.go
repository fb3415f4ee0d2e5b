package infer

import (
	"slices"
	"strings"

	"tridentctl/plugins/format/field"
)

// databaseNil is how MySQL and PostgreSQL export a null.
const databaseNil = `\N`

// mostNilValues keeps a column of odd dates from being listed value by value.
const mostNilValues = 4

// splitNils parts values into the distinct texts that usually stand for no value, and the rest.
func splitNils(values []string) (nils, rest []string) {
	for _, value := range values {
		switch {
		case !field.LooksNil([]byte(value)), strings.HasPrefix(strings.ToLower(strings.TrimPrefix(value, "-")), "inf"):
			rest = append(rest, value)
		case len(nils) == mostNilValues && !slices.Contains(nils, value):
			return nil, values
		case !slices.Contains(nils, value):
			nils = append(nils, value)
		}
	}
	return nils, rest
}

// typeWithNils runs setType, and again without texts such as N/A if only they keep the field a string.
func (f *Field) typeWithNils(values []string, setType func(f *Field, values []string)) {
	without := *f
	if setType(f, values); f.Type != "string" {
		return
	}
	if nils, rest := splitNils(values); len(nils) > 0 && len(rest) > 0 {
		if setType(&without, rest); without.Type != "string" {
			*f = without
			f.addNils(nils)
		}
	}
}

func (f *Field) addNils(nils []string) {
	for _, value := range nils {
		if !slices.Contains(f.NilValues, value) {
			f.NilValues = append(f.NilValues, value)
			f.Note = strings.TrimPrefix(f.Note+"; "+excerpt(value)+" is read as nil", "; ")
		}
	}
}
