package results

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"tridentctl/plugins/tuple"
	"tridentctl/topology/flink/internal/relation"
	"tridentctl/topology/flink/internal/sql"
)

// PostgreSQL's text cannot hold U+0000, so U+0001 starts an escape.
var (
	escapes   = []string{"\x01", "\x011", "\x00", "\x010"}
	escaper   = strings.NewReplacer(escapes...)
	unescaper = strings.NewReplacer(escapes[1], escapes[0], escapes[3], escapes[2])
)

// UnescapeString returns the string that a column's text stands for.
func UnescapeString(text []byte) []byte {
	if !slices.Contains(text, escapes[0][0]) {
		return text
	}
	return []byte(unescaper.Replace(string(text)))
}

// KeyDigests returns what KeyColumn holds for some keys. It is false if Flink spells their types in its own way.
func KeyDigests(keys *tuple.Chunk) (digests []string, ok bool) {
	for _, v := range keys.Columns {
		if !v.Type.IsDecimal() && !slices.Contains([]tuple.Type{tuple.String, tuple.Int, tuple.Bool, tuple.Time}, v.Type) {
			return nil, false
		}
	}
	for row := range keys.Len {
		spelled := []byte(keyStart)
		for _, v := range keys.Columns {
			if v.IsNil(row) {
				spelled = append(spelled, nilInKey...)
				continue
			}
			text := escaper.Replace(string(v.FormatPlain(nil, row)))
			spelled = fmt.Appendf(spelled, "%d:%s", utf8.RuneCountInString(text), text)
		}
		sum := sha256.Sum256(spelled)
		digests = append(digests, hex.EncodeToString(sum[:]))
	}
	return digests, true
}

const keyStart, nilInKey = "k", "-"

// keyDigest is KeyDigests in SQL, given the text of each field.
func keyDigest(texts []string) string {
	parts := []string{sql.Text(keyStart)}
	for _, value := range texts {
		parts = append(parts, fmt.Sprintf("COALESCE(CAST(CHAR_LENGTH(%s) AS STRING) || ':' || %[1]s, %s)", value, sql.Text(nilInKey)))
	}
	return "SHA256(" + strings.Join(parts, " || ") + ")"
}

// keyText spells a column of a table's rows for keyDigest.
func keyText(quoted string, typ tuple.Type) string {
	if typeInResults(typ) == "STRING" {
		return quoted
	}
	return relation.Column{SQL: quoted, Type: typ}.AsText()
}
