//go:build !amd64

package hashtable

func (t *Table) probe(keys *Keys, rows, ids []uint32, adds bool) { t.probePlain(keys, rows, ids, adds) }
