package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// generateWordcount writes 4M lines of 5 to 15 words, Zipf-distributed over 100,000 words.
func generateWordcount(dir string, scale float64, r *rand.Rand) error {
	words := names(r, 100_000, 2, 11)
	zipf := rand.NewZipf(r, 1.05, 2, uint64(len(words)-1))
	return write(dir, "words.txt", func(w *bufio.Writer) {
		for range int(4e6 * scale) {
			for i := range 5 + r.IntN(11) {
				if i > 0 {
					w.WriteByte(' ')
				}
				w.WriteString(words[zipf.Uint64()])
			}
			w.WriteByte('\n')
		}
	})
}

// generateAds writes 3M JSON events in the shape of the Yahoo Streaming Benchmark: 100
// campaigns of 10 ads, one event a millisecond, up to 2 s out of order.
func generateAds(dir string, scale float64, r *rand.Rand) error {
	uuid := func() string {
		return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<16), r.IntN(1<<16), r.Uint64()>>16)
	}
	var adIDs []string
	err := write(dir, "campaigns.csv", func(w *bufio.Writer) {
		w.WriteString("ad_id,campaign_id\n")
		for range 100 {
			campaign := uuid()
			for range 10 {
				adIDs = append(adIDs, uuid())
				fmt.Fprintf(w, "%s,%s\n", adIDs[len(adIDs)-1], campaign)
			}
		}
	})
	if err != nil {
		return err
	}
	adTypes := []string{"banner", "modal", "sponsored-search", "mail", "mobile"}
	eventTypes := []string{"view", "click", "purchase"}
	const start = 1_767_225_600_000 // 2026-01-01T00:00:00Z
	return write(dir, "events.jsonl", func(w *bufio.Writer) {
		for i := range int(3e6 * scale) {
			fmt.Fprintf(w, `{"user_id":%q,"page_id":%q,"ad_id":%q,"ad_type":%q,"event_type":%q,"event_time":%d,"ip_address":"192.0.2.%d"}`+"\n",
				uuid(), uuid(), adIDs[r.IntN(len(adIDs))], adTypes[r.IntN(5)], eventTypes[r.IntN(3)], start+i+r.IntN(2000), r.IntN(256))
		}
	})
}

// generateStations writes 30M CSV readings from 400 stations.
func generateStations(dir string, scale float64, r *rand.Rand) error {
	stations := names(r, 400, 4, 16)
	return write(dir, "readings.csv", func(w *bufio.Writer) { writeReadings(w, stations, int(30e6*scale), r) })
}

func writeReadings(w *bufio.Writer, stations []string, rows int, r *rand.Rand) {
	w.WriteString("station,temp\n")
	for range rows {
		i := r.IntN(len(stations))
		w.WriteString(stations[i])
		w.WriteByte(',')
		w.Write(strconv.AppendFloat(w.AvailableBuffer(), float64(i%40)+10*r.NormFloat64(), 'f', 1, 64))
		w.WriteByte('\n')
	}
}

// generateAccounts writes 15M CSV payments spread evenly over 5M accounts, so nearly every
// row of a batch changes a different key.
func generateAccounts(dir string, scale float64, r *rand.Rand) error {
	return writePayments(dir, int(15e6*scale), int(5e6*scale), r)
}

// generateLargeAccounts writes 60M such payments over 30M accounts.
func generateLargeAccounts(dir string, scale float64, r *rand.Rand) error {
	return writePayments(dir, int(60e6*scale), int(30e6*scale), r)
}

func writePayments(dir string, rows, accounts int, r *rand.Rand) error {
	return write(dir, "payments.csv", func(w *bufio.Writer) {
		w.WriteString("account,cents\n")
		for range rows {
			fmt.Fprintf(w, "acct-%09d,%d\n", r.IntN(max(1, accounts)), r.IntN(100_000)-20_000)
		}
	})
}

// names returns n distinct lower-case words of shortest to longest letters.
func names(r *rand.Rand, n, shortest, longest int) []string {
	seen := make(map[string]bool, n)
	var out []string
	for len(out) < n {
		b := make([]byte, shortest+r.IntN(longest-shortest+1))
		for i := range b {
			b[i] = byte('a' + r.IntN(26))
		}
		if s := string(b); !seen[s] {
			seen[s] = true
			out = append(out, s)
		}
	}
	return out
}

// write gives a file its name only once it is whole, so that an interrupted
// generator leaves nothing that passes for data.
func write(dir, name string, fill func(*bufio.Writer)) error {
	path := filepath.Join(dir, name)
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	fill(w)
	if err := errors.Join(w.Flush(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
