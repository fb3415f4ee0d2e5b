package reference

import (
	"fmt"
	"regexp"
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
			writeTable(&page, keysOf("", term.Shape))
		}
	}
	return page.String()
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
