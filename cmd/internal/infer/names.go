package infer

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	wordPattern = lazily(`[\pL\p{Nd}]+`)
	humps       = lazily(`(\p{Ll})(\p{Lu})`)
	identifier  = lazily(`^[\pL_][\pL\p{Nd}_]*$`)

	// keywords cannot be written bare in an expression.
	keywords   = strings.Fields("and or not in matches contains startsWith endsWith let if else true false nil")
	codeWords  = strings.Fields("id zip zipcode postcode plz code phone tel mobile fax sku ean upc isbn account version ref no number")
	moneyWords = strings.Fields("price amount total subtotal cost revenue sales balance fee tax vat salary paid net gross debit credit usd eur gbp")
	dateWords  = strings.Fields("date day")
	timeWords  = strings.Fields("at ts time timestamp date created updated year ms")
)

func wordsOf(heading string) []string {
	return wordPattern().FindAllString(strings.ToLower(humps().ReplaceAllString(norm.NFC.String(heading), "$1 $2")), -1)
}

func endsIn(heading string, known []string) bool {
	words := wordsOf(heading)
	return len(words) == 0 || slices.Contains(known, words[len(words)-1])
}

func isCode(heading string) bool     { return endsIn(heading, codeWords) }
func namesATime(heading string) bool { return endsIn(heading, timeWords) }

func namesMoney(heading string) bool {
	return slices.ContainsFunc(wordsOf(heading), func(word string) bool { return slices.Contains(moneyWords, word) })
}

// nameFields gives each field a name of its own that an expression can use bare.
func nameFields(fields []Field, caseMatters bool) {
	taken := map[string]bool{}
	for i := range fields {
		f := &fields[i]
		name := f.From
		if !caseMatters || !identifier().MatchString(name) {
			name = strings.Join(wordsOf(name), "_")
		}
		switch {
		case name == "":
			name = "column_" + strconv.Itoa(i+1)
		case slices.Contains(keywords, name):
			name += "_"
		case !identifier().MatchString(name):
			name = "_" + name
		}
		f.Name = name
		for n := 2; taken[f.Name]; n++ {
			f.Name = name + "_" + strconv.Itoa(n)
		}
		taken[f.Name] = true
		hasTwin := func(other Field) bool { return other.From != f.From && strings.EqualFold(other.From, f.From) }
		f.Renamed = f.Name != f.From && (caseMatters || f.Name != strings.ToLower(f.From) || slices.ContainsFunc(fields, hasTwin))
	}
}

// Name returns a name for a spout or a topology, from that of a file.
func Name(file string) string {
	stem, _, _ := strings.Cut(strings.TrimLeft(file, "."), ".")
	return strings.Join(wordsOf(stem), "_")
}
