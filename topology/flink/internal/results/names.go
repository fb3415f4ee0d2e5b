package results

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/connector"
	"tridentctl/topology/flink/internal/sql"
)

// longestName is how many bytes PostgreSQL keeps of a name.
const longestName = 63

var (
	oddInObject  = regexp.MustCompile(`[^A-Za-z0-9_.-]`)
	oddInColumn  = regexp.MustCompile(`[^a-z0-9_]+`)
	takenColumns = []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid", KeyColumn, CopiesColumn, versionColumn}
)

// objectName quotes the name of a schema or a table. One that is too long or too odd for Flink ends in a digest.
func objectName(wanted string) string {
	plain := oddInObject.ReplaceAllString(wanted, "_")
	if plain != wanted || len(plain) > longestName {
		suffix := "~" + digest(wanted)
		plain = plain[:min(len(plain), longestName-len(suffix))] + suffix
	}
	return `"` + plain + `"`
}

// columnNames keeps the names that need no quotes, and makes the others so.
func columnNames(fields tuple.Schema) []string {
	columns, taken := make([]string, len(fields)), sql.Names{}
	for _, word := range slices.Concat(connector.ReservedWords, takenColumns) {
		taken[word] = true
	}
	for i, f := range fields {
		if connector.PlainName.MatchString(f.Name) && len(f.Name) <= longestName && !taken[f.Name] {
			columns[i], taken[f.Name] = f.Name, true
		}
	}
	for i, f := range fields {
		if columns[i] != "" {
			continue
		}
		stem := oddInColumn.ReplaceAllString(strings.ToLower(f.Name), "_")
		if !connector.PlainName.MatchString(stem) {
			stem = "_" + stem
		}
		stem = stem[:min(len(stem), longestName-8)]
		column := stem
		if taken[column] {
			column += "_"
		}
		for n := 2; taken[column]; n++ {
			column = fmt.Sprint(stem, "_", n)
		}
		columns[i], taken[column] = column, true
	}
	return columns
}
