//go:build integration

package cmd

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "save pictures of the status page in this folder")

// browser is a headless Chromium that is to talk to one run alone.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openPage(t *testing.T, run *liveRun) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.WindowSize(1200, 700),
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stopChromium := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(stopChromium)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	var mu sync.Mutex
	var faults []string
	err := chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Exception.Description)
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, run.url+"/") && !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "it asked for "+e.Request.URL)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Error(fault)
		}
	})
	b := browser{t, ctx}
	b.do(chromedp.Navigate(run.url))
	return b
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	resultOf(b, chromedp.Steps(actions...))
}

func resultOf[T any](b browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// await waits until the text of an element matches a regular expression.
func (b browser) await(selector, pattern string) {
	b.t.Helper()
	read := chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q)?.textContent ?? ""`, selector))
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if text := resultOf(b, read); regexp.MustCompile(pattern).MatchString(text) {
			return
		} else if time.Now().After(deadline) {
			b.t.Fatalf("%s shows %q, not %s", selector, text, pattern)
		}
	}
}

func (b browser) shoot(name string) {
	b.t.Helper()
	if *screenshots != "" {
		picture := resultOf(b, chromedp.FullScreenshot(100))
		if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
}

const markedUpShop = `
name: <i>shop
on_error: skip
spouts: {orders: {type: sequence, rate: 2000}}
states: {<u>totals: {}}
streams:
  <b>items: {from: orders, operations: [each: {item: '"<img src=x>" + string(n % 25 + 10)'}]}
  odd: {from: <b>items, operations: [filter: n % 2 == 1, filter: 1 / (n - 1) > 0]}
  even: {from: <b>items, operations: [filter: n % 2 == 0]}
  add:
    merge: [odd, even]
    operations:
      - group_by: [item]
      - persistent_aggregate: {state: <u>totals, aggregate: {orders: count(), id: max(9007199254740993)}}
  ask:
    drpc: look?up
    operations: [map: {item: args}, state_query: <u>totals, project: [item, id]]
`

func TestStatusPage(t *testing.T) {
	run := startLive(t, markedUpShop, "--token", "secret")
	go func() { _, _ = io.Copy(io.Discard, run.stderr) }()
	page := openPage(t, run)

	page.do(chromedp.WaitVisible("#token"), chromedp.SendKeys("#token", "guess\r"))
	page.await("#refusal", "not the token")
	page.await("#name", "^tridentctl$")
	page.shoot("token")
	page.do(chromedp.SendKeys("#token", "secret\r"))
	page.await("#name", "^<i>shop$")
	page.await("#health", "running")

	page.await("#groups", `(?s)txid [1-9].*<b>items.*[1-9][.\d]*K?/s · by item.*drpc`)
	page.await("#throughput-now", "^[1-9].* rows/s$")
	page.await("#totals", "Bad rows1Late")
	page.await("#errors", "division by zero")

	page.do(chromedp.Click("#show"))
	page.await("#range", "^1–10 of 25$")
	page.await("#rows", `^itemordersid<img src=x>10\d+9007199254740993`)
	page.do(chromedp.Click("#next"))
	page.await("#range", "^11–20 of 25$")
	page.do(chromedp.Click("#next"))
	page.await("#rows", "^itemordersid<img src=x>30")

	page.do(chromedp.SendKeys("#args", "<img src=x>12\r"))
	page.await("#reply", `^\[\["<img src=x>12",9007199254740993\]\]$`)
	if injected := resultOf(page, chromedp.Evaluate[int](`document.querySelectorAll("img, i, b, u").length`)); injected > 0 {
		t.Errorf("%d elements came from the topology or its data", injected)
	}
	page.shoot("running")

	if err := run.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	page.await("#health", "no answer")
}

func TestStatusPageShowsWhatIsStuck(t *testing.T) {
	page := openPage(t, startLive(t, blockedByItsSink, "--stuck-after", "100ms"))
	page.await("#health", "stuck")
	page.await("#problem", `bg0 has got no batch through.*sink "stdout" has yet to take 4 batches`)
	page.await("#ends", `stdoutsink[.\d]+ [kM]B`)
	page.await("#lag-now", "^120K records$")
	page.shoot("stuck")
}

// This one gives docs/status.png.
func TestStatusPageWithoutAToken(t *testing.T) {
	page := openPage(t, startLive(t, `
name: orders
spouts: {orders: {type: sequence, rate: 50000}}
states: {sales: {}}
streams:
  add_up:
    from: orders
    operations:
      - each: {item: '["anchor", "lamp", "rope"][n % 3]', cents: 100 + n * 37 % 900}
      - filter: cents >= 250
      - group_by: [item]
      - persistent_aggregate: {state: sales, aggregate: {sold: count(), cents: sum(cents)}}
  ask: {drpc: sales_of, operations: [map: {item: args}, state_query: sales]}
`))
	page.await("#throughput-now", "rows/s")
	page.do(chromedp.Click("#show"), chromedp.SendKeys("#args", "rope\r"))
	page.await("#reply", `^\[\["rope",\d+,\d+\]\]$`)
	if *screenshots != "" {
		page.await("#throughput", "1[2-9] s ago")
		page.shoot("status")
	}
}
