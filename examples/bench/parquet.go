package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// parquetWorkloads read the input of a main workload as DuckDB writes it by default, or write Parquet.
var parquetWorkloads = []workload{
	{name: "stations-parquet", generate: generateStations, input: stations.input, parquet: "readings.parquet"},
	{name: "accounts-parquet", generate: generateAccounts, input: accounts.input, parquet: "payments.parquet"},
	{name: "lake", generate: generateAds, input: ads.input, summary: `ad_type, count(*) AS rows,
		sum(hash(user_id, page_id, ad_id, event_type, epoch_ms(event_time), ip_address)) AS digest`},
}

func (b *bench) makeParquet(ctx context.Context, w workload) error {
	path := filepath.Join(b.data, w.parquet)
	if _, err := os.Stat(path); w.parquet == "" || err == nil {
		return nil
	}
	if _, err := measure(b.duckdbCommand(ctx, fmt.Sprintf("COPY (FROM '%s') TO '%s.part' (FORMAT parquet);", w.input, w.parquet))); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}

// folder is where a program puts the parts of a workload that has a summary.
func (b *bench) folder(w workload, program string) string {
	return filepath.Join(b.data, w.name+"."+program)
}

// summarise returns SQL that reads a program's parts, and writes their summary as its output.
func (b *bench) summarise(w workload, program string) string {
	return fmt.Sprintf("COPY (SELECT %s FROM '%s/*/*.parquet' GROUP BY ALL ORDER BY ALL) TO '%s' (HEADER);\n",
		w.summary, filepath.Base(b.folder(w, program)), filepath.Base(b.output(w, program)))
}
