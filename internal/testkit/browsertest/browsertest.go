// Package browsertest drives headless Chromium for tests of pages.
package browsertest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/capture/capture/internal/testkit/testenv"
)

const timeout = 2 * time.Minute

// Page is a tab in a browser of its own. Its methods end the test when they fail.
type Page struct {
	t   testing.TB
	ctx context.Context

	mu       sync.Mutex
	errors   []string
	requests []string
}

// New starts a browser that lasts until the test ends and can reach only this machine.
// Under -short it skips the test.
func New(t testing.TB) *Page {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the browser")
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(findBrowser(t)),
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Chromium's own address bar is made of pages, which cost more to start than the page under test.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,"+
			"PreloadTopChromeWebUI,SpareRendererForSitePerProcess"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	)
	if os.Geteuid() == 0 { // Chromium has no sandbox for root, and refuses to start without being told
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancelTimeout := context.WithTimeout(context.Background(), timeout)
	ctx, cancelBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, cancelTab := chromedp.NewContext(ctx)
	t.Cleanup(func() {
		cancelTab()
		cancelBrowser()
		cancelTimeout()
	})
	p := &Page{t: t, ctx: ctx}
	p.must(chromedp.Listen(ctx, p.record))
	return p
}

func findBrowser(t testing.TB) string {
	t.Helper()
	// The shell is the same engine without a window, and starts in a third of the time.
	for _, name := range []string{"chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	testenv.Missing(t, "chromium is not installed")
	return ""
}

func (p *Page) record(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(event.Request.URL, "data:") {
			p.requests = append(p.requests, event.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		p.errors = append(p.errors, event.ExceptionDetails.Text+" "+describe(event.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		if event.Type == "error" || event.Type == "warning" {
			p.errors = append(p.errors, describe(event.Args...))
		}
	case *log.EventEntryAdded:
		if event.Entry.Level == "error" || event.Entry.Level == "warning" {
			p.errors = append(p.errors, event.Entry.Text+" "+event.Entry.URL)
		}
	}
}

func describe(values ...*runtime.RemoteObject) string {
	var text strings.Builder
	for _, value := range values {
		if value != nil {
			fmt.Fprintf(&text, "%s%s ", value.Description, value.Value)
		}
	}
	return text.String()
}

func (p *Page) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("browser: %v; console: %q", err, p.Errors())
	}
}

// Errors returns the exceptions, console errors and warnings so far.
func (p *Page) Errors() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.errors)
}

// Requests returns the addresses requested so far, the page's own included.
func (p *Page) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Do runs chromedp actions.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.must(chromedp.Do(p.ctx, actions...))
}

// Open loads an address.
func (p *Page) Open(address string) {
	p.t.Helper()
	p.Do(chromedp.Navigate(address))
}

// OpenHTML saves a page to a file and loads that.
func (p *Page) OpenHTML(page []byte) {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), "page.html")
	p.must(os.WriteFile(path, page, 0o600))
	p.Open((&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String())
}

// ExpectSelfContained fails the test if the one page loaded so far logged an error or made a request.
func (p *Page) ExpectSelfContained() {
	p.t.Helper()
	if errors := p.Errors(); len(errors) > 0 {
		p.t.Errorf("the console has errors: %q", errors)
	}
	if requests := p.Requests(); len(requests) != 1 {
		p.t.Errorf("requests are %q, want only the page", requests)
	}
}

// Click clicks the first element that a CSS selector matches, as a user would.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// WaitFor waits until a JavaScript expression is truthy.
func (p *Page) WaitFor(expression string) {
	p.t.Helper()
	p.Do(chromedp.Poll[chromedp.Void](expression, chromedp.WithPollingInterval(50*time.Millisecond)))
}

// SetDark chooses the colour scheme that the browser prefers.
func (p *Page) SetDark(dark bool) {
	p.t.Helper()
	scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "light"}
	if dark {
		scheme.Value = "dark"
	}
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{scheme}})
	p.must(err)
}

// Eval returns the value of a JavaScript expression or promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	p.must(err)
	return value
}
