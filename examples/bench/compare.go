package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// compareResults runs both programs once and returns the number of rows they agree on.
func (b *bench) compareResults(ctx context.Context, w workload) (rows int, err error) {
	ours, theirs := b.output(w, "tridentctl"), b.output(w, "duckdb")
	if _, err := b.runTopology(ctx, w); err != nil {
		return 0, err
	}
	export := ""
	if w.summary != "" {
		export = b.summarise(w, "tridentctl") + b.summarise(w, "duckdb")
	} else if !w.writesFile {
		if err := b.dumpResult(ctx, w, ours); err != nil {
			return 0, err
		}
		export = fmt.Sprintf("COPY (SELECT %s FROM result ORDER BY ALL) TO '%s' (HEADER);\n", cmp.Or(w.columns, "*"), filepath.Base(theirs))
	}
	if _, err := b.runQuery(ctx, w, export); err != nil {
		return 0, err
	}
	left, leftErr := os.Open(ours)
	right, rightErr := os.Open(theirs)
	if err := errors.Join(leftErr, rightErr); err != nil {
		return 0, err
	}
	rows, err = compareCSV(left, right, sameValue)
	return rows, errors.Join(err, left.Close(), right.Close())
}

func (b *bench) dumpResult(ctx context.Context, w workload, path string) error {
	return writeOutput(b.command(ctx, w.name, b.data, []string{"state", "dump"}, "result", "-o", "csv", "--state-dir", b.stateDir()), path)
}

func writeOutput(command *exec.Cmd, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	command.Stdout = file
	_, err = measure(command)
	return errors.Join(err, file.Close())
}

// compareCSV compares two sorted tables, headings included, and counts their rows.
func compareCSV(ours, theirs io.Reader, same func(ours, theirs string) bool) (int, error) {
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
		if !slices.EqualFunc(got, want, same) {
			return 0, fmt.Errorf("the results differ at line %d: tridentctl has %q, its peer has %q", line, got, want)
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
