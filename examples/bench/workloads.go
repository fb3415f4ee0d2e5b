package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// A workload is a job done twice: by NAME.yaml, into its state "result", and by
// NAME.duckdb.sql, into its table "result".
type workload struct {
	name string
	// generate writes the input, the same bytes every time. The last file that it
	// writes is called input.
	generate func(dir string, scale float64, r *rand.Rand) error
	input    string
	// columns, if set, selects DuckDB's result in the shape of the state: key, then values.
	columns string
	// writesFile is set if the result is a CSV file instead.
	writesFile bool
	// summary is set if it is a folder of Parquet. It selects the aggregates by which two are compared.
	summary string
	// parquet, if set, names a copy of the input in that format, which is what the programs read.
	parquet string
}

var (
	wordcount = workload{name: "wordcount", generate: generateWordcount, input: "words.txt"}
	ads       = workload{name: "ads", generate: generateAds, input: "events.jsonl", columns: `campaign_id,
		strftime(epoch_ms(window_start), '%Y-%m-%dT%H:%M:%SZ') AS window_start,
		strftime(epoch_ms(window_start + 10000), '%Y-%m-%dT%H:%M:%SZ') AS window_end, views`}
	stations = workload{name: "stations", generate: generateStations, input: "readings.csv"}
	accounts = workload{name: "accounts", generate: generateAccounts, input: "payments.csv"}

	mainWorkloads = []workload{wordcount, ads, stations, accounts}

	// otherShapes would show up a speed that holds only for the main workloads' input.
	otherShapes = []workload{
		{name: "longkeys", generate: generateDownloads, input: "downloads.csv"},
		{name: "twokeys", generate: generateSales, input: "sales.csv"},
		{name: "widecsv", generate: generateExport, input: "export.csv"},
		{name: "nestedjson", generate: generateOrders, input: "orders.jsonl"},
		{name: "accesslog", generate: generateAccessLog, input: "access.log"},
		{name: "transform", generate: generateSales, input: "sales.csv", writesFile: true},
		{name: "smallfiles", generate: generateSmallFiles, input: lastSmallFile},
		{name: "gzip", generate: generateGzip, input: "readings.csv.gz"},
	}
)

// output is where a program puts the result of a workload that writes a file.
func (b *bench) output(w workload, program string) string {
	return filepath.Join(b.data, w.name+"."+program+".csv")
}

func (b *bench) removeOutput(w workload, program string) error {
	return errors.Join(os.RemoveAll(b.output(w, program)), os.RemoveAll(b.folder(w, program)))
}

func (b *bench) makeInput(w workload) error {
	if _, err := os.Stat(filepath.Join(b.data, w.input)); err == nil {
		return nil
	}
	fmt.Fprintf(os.Stderr, "%s: writing input to %s\n", w.name, b.data)
	if err := os.MkdirAll(b.data, 0o755); err != nil {
		return err
	}
	return w.generate(b.data, b.scale, rand.New(rand.NewPCG(1, 0)))
}
