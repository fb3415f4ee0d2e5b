//go:build integration

package cmd

import (
	"context"
	"flag"
	"fmt"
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

// startChromium returns the context of a headless Chromium that can reach only loopback.
func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox,
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	if _, err := chromedp.Run(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// tab shows the status page of one address.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openPage fails the test if the page throws an exception or asks another address for anything.
func openPage(chromium context.Context, t *testing.T, run *liveRun) tab {
	ctx, closeTab := chromedp.NewContext(chromium)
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
	b := tab{t, ctx}
	b.resize(1280)
	b.do(chromedp.Navigate(run.url))
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	resultOf(b, chromedp.Steps(actions...))
}

func resultOf[T any](b tab, action chromedp.Action[T]) T {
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
func (b tab) await(selector, pattern string) {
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

func (b tab) shoot(name string) {
	b.t.Helper()
	if *screenshots != "" {
		picture := resultOf(b, chromedp.FullScreenshot(100))
		if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
}

func (b tab) resize(width int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, 720))
}

// click does not aim at a place, since a refresh may move an element or replace it.
func (b tab) click(selector string) {
	b.t.Helper()
	resultOf(b, chromedp.Evaluate[bool](fmt.Sprintf(`document.querySelector(%q).click(), true`, selector)))
}

// enter replaces the text of a field, and presses Enter.
func (b tab) enter(selector, text string) {
	b.t.Helper()
	resultOf(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).value = ""`, selector)))
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text+"\r"))
}

// expect checks the text that a script gives.
func (b tab) expect(script, want string) {
	b.t.Helper()
	if got := resultOf(b, chromedp.Evaluate[string]("String("+script+")")); got != want {
		b.t.Errorf("%s gives %q, want %q", script, got, want)
	}
}

// awaitPolls waits until the page has had two more answers.
func (b tab) awaitPolls() {
	b.t.Helper()
	count := chromedp.Evaluate[int](requestsFor("/status$"))
	for enough, deadline := resultOf(b, count)+2, time.Now().Add(patience); resultOf(b, count) < enough; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatal("the page has stopped polling")
		}
	}
}

// requestsFor returns a script that counts the finished requests whose URL matches.
func requestsFor(pattern string) string {
	return fmt.Sprintf(`performance.getEntriesByType("resource").filter((r) => r.name.match(%q)).length`, pattern)
}
