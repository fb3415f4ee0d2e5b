package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// compareResults runs both programs once and returns the number of keys they agree on.
func (b *bench) compareResults(ctx context.Context, w workload) (keys int, err error) {
	ours, err := os.Create(filepath.Join(b.scratch, "tridentctl.csv"))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, ours.Close()) }()
	if _, err := b.runTopology(ctx, w); err != nil {
		return 0, err
	}
	dump := b.command(ctx, w.name, b.data, []string{"state", "dump"}, "result", "-o", "csv", "--state-dir", b.stateDir())
	dump.Stdout = ours
	if _, err := measure(dump); err != nil {
		return 0, err
	}

	path := filepath.Join(b.scratch, "duckdb.csv")
	export := fmt.Sprintf("COPY (SELECT %s FROM result ORDER BY ALL) TO '%s' (HEADER);\n", w.columns, strings.ReplaceAll(path, "'", "''"))
	if _, err := b.runQuery(ctx, w, export); err != nil {
		return 0, err
	}
	theirs, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, theirs.Close()) }()
	return compareCSV(io.NewSectionReader(ours, 0, math.MaxInt64), theirs)
}

// compareCSV compares two sorted tables, headings included, and counts their rows.
func compareCSV(ours, theirs io.Reader) (int, error) {
	left, right := csv.NewReader(ours), csv.NewReader(theirs)
	for line := 1; ; line++ {
		got, leftErr := left.Read()
		want, rightErr := right.Read()
		for _, err := range []error{leftErr, rightErr} {
			if err != nil && !errors.Is(err, io.EOF) {
				return 0, err
			}
		}
		if leftErr != nil && rightErr != nil {
			return line - 2, nil
		}
		if !slices.EqualFunc(got, want, sameValue) {
			return 0, fmt.Errorf("the results differ at line %d: tridentctl has %q, DuckDB has %q", line, got, want)
		}
	}
}

// sameValue lets floats differ by what the order of summing can explain.
func sameValue(ours, theirs string) bool {
	if ours == theirs {
		return true
	}
	if !strings.ContainsAny(theirs, ".e") { // DuckDB writes every float with one of these
		return false
	}
	x, xErr := strconv.ParseFloat(ours, 64)
	y, yErr := strconv.ParseFloat(theirs, 64)
	return xErr == nil && yErr == nil && math.Abs(x-y) <= 1e-9*max(1, math.Abs(y))
}
