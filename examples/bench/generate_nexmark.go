package main

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// Of every round of 50 Nexmark events, the first is a person, the next three are auctions and the rest are bids.
const (
	eventsPerRound   = 50
	auctionsPerRound = 3
	firstID          = 1000
)

// auctionSite makes Nexmark's events, ten in each millisecond.
type auctionSite struct {
	*rand.Rand
	rounds int
}

// generateNexmark writes 3M events, and a table to look values up in.
func generateNexmark(dir string, scale float64, r *rand.Rand) error {
	s := auctionSite{r, int(3e6*scale) / eventsPerRound}
	err := errors.Join(write(dir, "person.jsonl", s.writePeople), write(dir, "auction.jsonl", s.writeAuctions), write(dir, "bid.jsonl", s.writeBids))
	if err != nil {
		return err
	}
	return write(dir, "side.csv", func(w *bufio.Writer) {
		w.WriteString("key,value\n")
		for key := range 10_000 {
			fmt.Fprintf(w, "%d,%s\n", key, s.text(6, 12))
		}
	})
}

func eventTime(round, place int) int {
	const start = 1_767_225_600_000 // 2026-01-01T00:00:00Z
	return start + (round*eventsPerRound+place)/10
}

func (s auctionSite) text(least, most int) []byte {
	letters := make([]byte, least+s.IntN(most-least+1))
	for i := range letters {
		letters[i] = 'a' + byte(s.IntN(26))
	}
	return letters
}

func (s auctionSite) oneOf(options ...string) string { return options[s.IntN(len(options))] }

func (s auctionSite) price() int { return int(math.Round(100 * math.Pow(10, 6*s.Float64()))) }

// pick returns the id of the hot one among count people or auctions, except once in ratio times.
// Then it is one of the latest, or one that is about to come.
func (s auctionSite) pick(count, ratio, latest int) int {
	const hotFor, ahead = 100, 10
	if s.IntN(ratio) > 0 {
		return firstID + (count-1)/hotFor*hotFor
	}
	latest = min(latest, count)
	return firstID + count - latest + s.IntN(latest+ahead)
}

func (s auctionSite) writePeople(w *bufio.Writer) {
	for round := range s.rounds {
		fmt.Fprintf(w, `{"id":%d,"name":"%s %s","email_address":"%s@%s.example","credit_card":"%04d %04d %04d %04d","city":%q,"state":%q,"date_time":%d,"extra":"%s"}`+"\n",
			firstID+round, s.text(4, 7), s.text(5, 8), s.text(4, 8), s.text(3, 6), s.IntN(1e4), s.IntN(1e4), s.IntN(1e4), s.IntN(1e4),
			s.oneOf("phoenix", "los angeles", "san francisco", "boise", "portland", "bend", "redmond", "seattle", "kent", "cheyenne"),
			s.oneOf("az", "ca", "id", "or", "wa", "wy"), eventTime(round, 0), s.text(105, 155))
	}
}

func (s auctionSite) writeAuctions(w *bufio.Writer) {
	// An auction lasts, on average, until a hundred more have opened.
	const longestMilliseconds = 2 * 100 * eventsPerRound / auctionsPerRound / 10
	for n := range s.rounds * auctionsPerRound {
		round, initial := n/auctionsPerRound, s.price()
		opened := eventTime(round, 1+n%auctionsPerRound)
		fmt.Fprintf(w, `{"id":%d,"item_name":"%s","description":"%s","initial_bid":%d,"reserve":%d,"date_time":%d,"expires":%d,"seller":%d,"category":%d,"extra":"%s"}`+"\n",
			firstID+n, s.text(3, 20), s.text(3, 100), initial, initial+s.price(), opened, opened+1+s.IntN(longestMilliseconds),
			s.pick(round+1, 4, 1000), 10+s.IntN(5), s.text(310, 465))
	}
}

func (s auctionSite) writeBids(w *bufio.Writer) {
	type channel struct{ name, url string }
	url := func() string {
		return fmt.Sprintf("https://www.auction.example/%s/%s/%s/item.htm?query=1", s.text(3, 5), s.text(3, 5), s.text(3, 5))
	}
	hot, others := []channel{{"Google", url()}, {"Facebook", url()}, {"Baidu", url()}, {"Apple", url()}}, make([]channel, 10_000)
	for i := range others {
		others[i] = channel{fmt.Sprint("channel-", i), url()}
		if s.IntN(10) > 0 {
			others[i].url += fmt.Sprint("&channel_id=", s.Int32())
		}
	}
	for round := range s.rounds {
		for place := 1 + auctionsPerRound; place < eventsPerRound; place++ {
			c := hot[s.IntN(len(hot))]
			if s.IntN(2) == 0 {
				c = others[s.IntN(len(others))]
			}
			fmt.Fprintf(w, `{"auction":%d,"bidder":%d,"price":%d,"channel":"%s","url":"%s","date_time":%d,"extra":"%s"}`+"\n",
				s.pick((round+1)*auctionsPerRound, 2, 100), s.pick(round+1, 4, 1000), s.price(), c.name, c.url, eventTime(round, place), s.text(45, 67))
		}
	}
}
