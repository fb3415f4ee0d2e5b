package reference

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins/config"
	"tridentctl/topology"
)

const preface = `# Reference

Every key of a topology file. ` + "`make reference`" + ` writes this page from the declarations that
` + "`validate`" + ` checks against; ` + "`tridentctl plugins NAME`" + ` prints one entry of it.
`

// Markdown returns the manual's reference page.
func Markdown(language topology.Language) string {
	var page strings.Builder
	page.WriteString(preface + "\n## The file\n")
	writeTable(&page, keysOf("", config.Object(language.File...)))
	firstUses := firstUses{}
	for _, section := range sections(language) {
		fmt.Fprintf(&page, "\n## %s\n", title(section))
		if shared := language.Shared[section]; len(shared) > 0 {
			fmt.Fprintf(&page, "\nEvery %s takes these keys.\n", section)
			writeTable(&page, keysOf("", config.Object(shared...)))
		}
		for _, term := range language.In(section) {
			fmt.Fprintf(&page, "\n### `%s` %s\n\n", term.Name, section)
			if term.Usage != "" && term.Usage != term.Name {
				fmt.Fprintf(&page, "`%s`\n\n", term.Usage)
			}
			page.WriteString(plain(summary(term)) + "\n")
			own, borrowed := firstUses.split(term)
			writeTable(&page, own)
			page.WriteString(borrowed)
		}
	}
	return page.String()
}

// firstUses holds, for each row that the page has, the term that has it.
type firstUses map[key]topology.Term

// leastBorrowed is how many rows must repeat another term's before a link stands for them.
const leastBorrowed = 5

// split returns the rows to show for a term, and sentences that point to the rest.
func (f firstUses) split(term topology.Term) (own []key, borrowed string) {
	var lenders []string
	names, rows := map[string][]string{}, map[string][]key{}
	for _, field := range term.Shape.Fields {
		keys := keysOf("", config.Object(field))
		lender, seen := f[keys[0]]
		if !seen || slices.ContainsFunc(keys, func(k key) bool { return f[k].Name == "" }) {
			continue
		}
		link := fmt.Sprintf("[`%s` %s](#%[1]s-%[2]s)", lender.Name, lender.Section)
		if names[link] == nil {
			lenders = append(lenders, link)
		}
		names[link], rows[link] = append(names[link], "`"+field.Name+"`"), append(rows[link], keys...)
	}
	own = keysOf("", term.Shape)
	for _, link := range lenders {
		if len(rows[link]) >= leastBorrowed {
			own = slices.DeleteFunc(own, func(k key) bool { return slices.Contains(rows[link], k) })
			borrowed += fmt.Sprintf("\nAs for the %s: %s.\n", link, strings.Join(names[link], ", "))
		}
	}
	for _, k := range own {
		if _, seen := f[k]; !seen {
			f[k] = term
		}
	}
	return own, borrowed
}

func writeTable(page *strings.Builder, keys []key) {
	if len(keys) == 0 {
		return
	}
	page.WriteString("\n| key | value | default | meaning |\n|---|---|---|---|\n")
	for _, k := range keys {
		if k.usual != "" && k.usual != "required" {
			k.usual = "`" + k.usual + "`"
		}
		cells := []string{"`" + k.path + "`", k.value, k.usual, plain(k.doc)}
		for _, cell := range cells {
			page.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		page.WriteString("|\n")
	}
}

var codeOrMarkup = regexp.MustCompile("`[^`]*`|[*<\\\\]")

// plain keeps a declaration's text, which may hold a glob, from being read as markup.
func plain(text string) string {
	return codeOrMarkup.ReplaceAllStringFunc(text, func(found string) string {
		if len(found) > 1 {
			return found
		}
		return `\` + found
	})
}
