package main

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// generateDownloads writes 4M CSV rows over 200,000 keys of 60 bytes that differ only near their ends.
func generateDownloads(dir string, scale float64, r *rand.Rand) error {
	return write(dir, "downloads.csv", func(w *bufio.Writer) {
		w.WriteString("url,bytes\n")
		for range int(4e6 * scale) {
			fmt.Fprintf(w, "https://downloads.example.com/releases/stable/pkg-%06d.tgz,%d\n", r.IntN(200_000), r.IntN(1<<20))
		}
	})
}

// generateSales writes 10M CSV rows over 100 shops and 1,000 products.
func generateSales(dir string, scale float64, r *rand.Rand) error {
	shops, products := names(r, 100, 4, 12), names(r, 1000, 4, 12)
	return write(dir, "sales.csv", func(w *bufio.Writer) {
		w.WriteString("shop,product,cents\n")
		for range int(10e6 * scale) {
			fmt.Fprintf(w, "%s,%s,%d\n", pick(r, shops), pick(r, products), r.IntN(10_000))
		}
	})
}

// generateExport writes 1.2M rows of 20 columns. Half are quoted, and some of those
// hold commas, quotes and line ends.
func generateExport(dir string, scale float64, r *rand.Rand) error {
	words := names(r, 5000, 3, 10)
	joints := []string{" ", " ", " ", " ", ", ", ", ", ` ""`, "-", "/", " "}
	return write(dir, "export.csv", func(w *bufio.Writer) {
		w.WriteString("c0,c1,c2,c3,customer,c5,c6,c7,c8,c9,c10,amount,c12,c13,c14,c15,c16,quantity,c18,c19\n")
		for range int(1.2e6 * scale) {
			for column := range 20 {
				switch {
				case column == 4:
					fmt.Fprintf(w, `"%s, ""%s"""`, pick(r, words[:100]), pick(r, words[:100]))
				case column == 11:
					fmt.Fprintf(w, "%.2f", 1000*r.Float64())
				case column%2 == 1:
					fmt.Fprintf(w, "%d", r.IntN(100_000))
				case column == 18 && r.IntN(10) == 0:
					fmt.Fprintf(w, "\"%s\n%s\"", pick(r, words), pick(r, words))
				default:
					fmt.Fprintf(w, `"%s%s%s"`, pick(r, words), pick(r, joints), pick(r, words))
				}
				w.WriteByte(",\n"[column/19])
			}
		}
	})
}

// generateOrders writes 1.2M nested JSON objects, with escapes, and members in any order.
func generateOrders(dir string, scale float64, r *rand.Rand) error {
	words := names(r, 2000, 3, 10)
	text := func(vocabulary []string) string {
		return `"` + pick(r, vocabulary) + pick(r, []string{"", " ", `\u00e9`, `\"`, `\n`, `\\`}) + `z"`
	}
	object := func(members ...string) string {
		r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		return "{" + strings.Join(members, ",") + "}"
	}
	return write(dir, "orders.jsonl", func(w *bufio.Writer) {
		for i := range int(1.2e6 * scale) {
			item := func() string { return object(`"sku":`+text(words), fmt.Sprint(`"count":`, r.IntN(9))) }
			fmt.Fprintf(w, "%s\n", object(
				fmt.Sprint(`"id":`, i),
				`"customer":`+object(`"name":`+text(words), `"address":`+object(`"street":`+text(words), `"city":`+text(words[:200]))),
				`"items":[`+item()+","+item()+"]",
				`"payment":`+object(fmt.Sprint(`"cents":`, r.IntN(100_000)), `"card":null`, `"settled":true`),
				`"note":`+text(words),
			))
		}
	})
}

// generateAccessLog writes 2M lines in the combined log format, over 1,000 routes.
func generateAccessLog(dir string, scale float64, r *rand.Rand) error {
	routes, statuses := names(r, 1000, 4, 14), []string{"200", "200", "200", "200", "304", "404", "500"}
	return write(dir, "access.log", func(w *bufio.Writer) {
		for i := range int(2e6 * scale) {
			fmt.Fprintf(w, `192.0.2.%d - - [01/Jan/2026:%02d:%02d:%02d +0000] "%s /api/%s HTTP/1.1" %s %d "-" "Mozilla/5.0 (X11; Linux x86_64)"`+"\n",
				r.IntN(256), i/90_000%24, i/1500%60, i/25%60, pick(r, []string{"GET", "POST"}), pick(r, routes), pick(r, statuses), r.IntN(50_000))
		}
	})
}

const (
	smallFiles    = 5000
	lastSmallFile = "small/4999.csv"
)

// generateSmallFiles writes 5,000 files of 1,000 readings.
func generateSmallFiles(dir string, scale float64, r *rand.Rand) error {
	stations := names(r, 400, 4, 16)
	err := os.MkdirAll(filepath.Join(dir, "small"), 0o755)
	for i := 0; i < smallFiles && err == nil; i++ {
		err = write(dir, fmt.Sprintf("small/%04d.csv", i), func(w *bufio.Writer) { writeReadings(w, stations, int(1000*scale), r) })
	}
	return err
}

// generateGzip writes 10M readings as one gzip stream.
func generateGzip(dir string, scale float64, r *rand.Rand) error {
	return write(dir, "readings.csv.gz", func(w *bufio.Writer) {
		zipper := gzip.NewWriter(w)
		text := bufio.NewWriter(zipper)
		writeReadings(text, names(r, 400, 4, 16), int(10e6*scale), r)
		_, _ = text.Flush(), zipper.Close() // only w can fail, and it keeps the error
	})
}

func pick(r *rand.Rand, choices []string) string { return choices[r.IntN(len(choices))] }
