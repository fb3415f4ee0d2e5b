//go:build !amd64

package hashtable

import "tridentctl/plugins/tuple"

func (t *Table) probe(keys *Keys, rows, ids []uint32, adds bool) { t.probePlain(keys, rows, ids, adds) }

func inlineTexts(keys []key, spans []tuple.Span, text []byte) int {
	return inlineTextsPlain(keys, spans, text)
}
