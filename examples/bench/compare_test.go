package main

import (
	"strings"
	"testing"
)

func TestCompareCSV(t *testing.T) {
	const theirs = "key,count,mean\na,9007199254740993,2.0\nb,1,0.30000000000000004\n"
	for name, c := range map[string]struct {
		ours  string
		equal bool
	}{
		"floats rounded":     {"key,count,mean\na,9007199254740993,2\nb,1,0.3\n", true},
		"a float wrong":      {"key,count,mean\na,9007199254740993,2\nb,1,0.300001\n", false},
		"an integer one off": {"key,count,mean\na,9007199254740992,2\nb,1,0.3\n", false},
		"a row missing":      {"key,count,mean\na,9007199254740993,2\n", false},
		"a row too many":     {theirs + "c,1,1\n", false},
		"a column missing":   {"key,count\na,9007199254740993\nb,1\n", false},
		"nothing":            {"", false},
	} {
		rows, err := compareCSV(strings.NewReader(c.ours), strings.NewReader(theirs), sameValue)
		if (err == nil) != c.equal || c.equal && rows != 2 {
			t.Errorf("%s: %d rows, error %v", name, rows, err)
		}
	}
}
