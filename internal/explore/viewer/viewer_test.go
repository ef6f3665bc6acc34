package viewer

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/capture/capture/internal/testkit/browsertest"
)

// delivery is what the stand-in UI received.
type delivery struct {
	details url.Values
	trace   []byte
}

type standIn struct {
	ui         UI
	deliveries chan delivery
}

// startUI serves testdata/ui.html on a loopback origin of its own.
func startUI(t *testing.T, headers map[string]string) *standIn {
	t.Helper()
	s := &standIn{deliveries: make(chan delivery, 8)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/received" {
			body, _ := io.ReadAll(r.Body)
			s.deliveries <- delivery{r.URL.Query(), body}
			return
		}
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		http.ServeFile(w, r, "testdata/ui.html")
	}))
	t.Cleanup(server.Close)
	var err error
	if s.ui, err = ParseUI(server.URL); err != nil {
		t.Fatal(err)
	}
	return s
}

// expect waits for the exact bytes of a trace, with the given details.
func (s *standIn) expect(t *testing.T, trace Trace, details map[string]string) {
	t.Helper()
	want, _ := os.ReadFile(trace.Path)
	select {
	case got := <-s.deliveries:
		if !bytes.Equal(got.trace, want) {
			t.Errorf("the UI got %d bytes that are not the %d of the trace", len(got.trace), len(want))
		}
		for name, value := range details {
			if got.details.Get(name) != value {
				t.Errorf("%s is %q, want %q", name, got.details.Get(name), value)
			}
		}
	case <-time.After(time.Minute):
		t.Fatal("the UI received nothing")
	}
}

func randomTrace(t *testing.T, name string) Trace {
	t.Helper()
	data := make([]byte, 1<<20)
	_, _ = rand.Read(data)
	trace := Trace{Path: filepath.Join(t.TempDir(), name)}
	if err := os.WriteFile(trace.Path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return trace
}

// takenPort stands in for port 9001 in use by another program.
func takenPort(t *testing.T) (int, net.Listener) {
	t.Helper()
	listener, err := listenOn(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return portOf(listener), listener
}

func start(t *testing.T, o Options, traces ...Trace) *Session {
	t.Helper()
	if o.port == 0 {
		var listener net.Listener
		o.port, listener = takenPort(t)
		listener.Close()
	}
	if o.Timeout == 0 {
		o.Timeout = time.Minute
	}
	session, err := Start(t.Context(), traces, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

// finish waits for a session to end by itself, and stops serving as the program would.
func finish(t *testing.T, session *Session) {
	t.Helper()
	if err := session.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	session.Close()
}

func TestBothRoutesDeliverTheExactBytesAndTheView(t *testing.T) {
	const name = "a b#%41&'é+.pb"
	ui, page := startUI(t, nil), browsertest.New(t)
	taken, _ := takenPort(t)
	for route, tc := range map[string]struct {
		options Options
		details map[string]string
	}{
		"url":  {Options{Route: RouteURL}, map[string]string{"status": "404"}},
		"page": {Options{Route: RouteAuto, port: taken}, map[string]string{"title": name, "fileName": name, "localOnly": "false"}},
	} {
		trace := randomTrace(t, name)
		// The time is beyond what JavaScript's numbers hold exactly.
		const ts = 9_007_199_254_740_993
		trace.Opening = View{
			Episode: span(ts, ts+40e6), Selected: Slice{Ts: ts, Dur: 40e6, Pid: 7, Tid: 8}, Pinned: []Thread{{"com.example", 7}, {"RenderThread", 8}},
		}
		tc.options.UI = ui.ui
		session := start(t, tc.options, trace)
		page.Open(session.Tabs()[0].Address)
		finish(t, session)
		for name, value := range map[string]string{
			"route": route, "ts": "9007199254740993", "dur": "40000000", "pid": "7", "tid": "8",
			"visStart": "9007199244740993", "visEnd": "9007199304740993",
			"startupCommands": `[{"id":"dev.perfetto.PinTracksByRegex","args":["^com\\.example 7\\b"]},` +
				`{"id":"dev.perfetto.PinTracksByRegex","args":["^RenderThread 8\\b"]}]`,
		} {
			tc.details[name] = value
		}
		ui.expect(t, trace, tc.details)
	}
	for _, message := range page.Errors() {
		if !strings.HasSuffix(message, "/status") { // the 404 that the UI expects
			t.Errorf("the console says %s", message)
		}
	}
}

func TestThePageReloadsAfterCaptureHasEnded(t *testing.T) {
	ui, page, trace := startUI(t, nil), browsertest.New(t), randomTrace(t, "trace.pb")
	trace.Opening.Selected.Ts = 5
	session := start(t, Options{UI: ui.ui, Route: RoutePage}, trace)
	page.Open(session.Tabs()[0].Address)
	finish(t, session)
	for range 2 {
		ui.expect(t, trace, map[string]string{"ts": "5"})
		page.Do(chromedp.Reload())
	}
	ui.expect(t, trace, map[string]string{"ts": "5"})
	if stored := browsertest.Eval[int](page, "(async () => (await caches.keys()).length + (await indexedDB.databases()).length + localStorage.length)()"); stored > 0 {
		t.Errorf("the browser has stored %d things for the port", stored)
	}
}

func TestTwoTracesOfOneName(t *testing.T) {
	ui, page := startUI(t, nil), browsertest.New(t)
	traces := []Trace{randomTrace(t, "trace.pb"), randomTrace(t, "trace.pb")}
	session := start(t, Options{UI: ui.ui, Route: RouteAuto, Timeout: 200 * time.Millisecond}, traces...)
	for i, tab := range session.Tabs() {
		if err := session.Wait(t.Context()); !errors.Is(err, ErrNotFetched) {
			t.Errorf("with %d of 2 traces fetched, the wait ends with %v", i, err)
		}
		page.Open(tab.Address)
		ui.expect(t, traces[i], map[string]string{"route": "page"})
	}
	finish(t, session)
}

func TestAUIThatRefusesFramesOpensInATab(t *testing.T) {
	ui, page, trace := startUI(t, map[string]string{"X-Frame-Options": "DENY"}), browsertest.New(t), randomTrace(t, "trace.pb")
	page.Open(start(t, Options{UI: ui.ui, Route: RoutePage}, trace).Tabs()[0].Address)
	page.WaitFor(`!document.getElementById("tab").hidden`)
	page.Click("#tab")
	ui.expect(t, trace, map[string]string{"route": "page"})
}

func TestAReportLinksToEachFinding(t *testing.T) {
	ui, page, trace := startUI(t, nil), browsertest.New(t), randomTrace(t, "trace.pb")
	trace.Findings = []View{{Selected: Slice{Ts: 1e9}}, {Selected: Slice{Ts: 2e9, Dur: 5}}}
	trace.WriteReport = func(w io.Writer, links []string) error {
		_, err := fmt.Fprintf(w, `<a href="%s" target="_blank" rel="noopener">second</a>`, links[1])
		return err
	}
	for _, route := range []Route{RouteURL, RoutePage} {
		session := start(t, Options{UI: ui.ui, Route: route, Timeout: 100 * time.Millisecond}, trace)
		page.Open(session.Tabs()[0].Address)
		browsertest.Eval[bool](page, "document.links[0].click() ?? true")
		ui.expect(t, trace, map[string]string{"route": string(route), "ts": "2000000000"})
		finish(t, session)
	}
}

func request(t *testing.T, method, address string, headers ...string) (int, http.Header, []byte) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, body
}

func TestTheServerGivesAwayNothingElse(t *testing.T) {
	ui, trace := startUI(t, nil).ui, randomTrace(t, "trace.pb")
	if err := os.WriteFile(filepath.Join(filepath.Dir(trace.Path), "secret"), []byte("x"), 0o600); err != nil {
		t.Fatal(err)
	}
	session := start(t, Options{UI: ui, Route: RouteURL, Timeout: 50 * time.Millisecond}, trace)
	if address := session.server.listener.Addr().(*net.TCPAddr); !address.IP.IsLoopback() {
		t.Errorf("it listens on %v", address)
	}
	base := "http://" + loopback(session.server.port) + "/" + session.server.secret
	for _, tc := range []struct {
		method, path string
		headers      []string
		want         int
	}{
		{"GET", "/", nil, 404},
		{"GET", "/secret", nil, 404},
		{"GET", "/view/../secret", nil, 404},
		{"GET", "/x/trace.pb", nil, 404},
		{"GET", "/report/trace.pb", nil, 404},
		{"GET", "/view/trace.pb?finding=1", nil, 404},
		{"DELETE", "/trace.pb", nil, 404},
		{"HEAD", "/trace.pb", nil, 200},
		{"GET", "/trace.pb", []string{"Host", fmt.Sprint("rebound.test:", session.server.port)}, 403},
		{"GET", "/view/trace.pb", []string{"Host", "rebound.test"}, 403},
		{"GET", "/trace.pb", []string{"Origin", "http://other.test"}, 403},
		{"GET", "/trace.pb", []string{"Origin", ui.origin + "0"}, 403},
		{"GET", "/trace.pb", []string{"Origin", "null"}, 403},
		{"OPTIONS", "/trace.pb", []string{"Origin", "http://other.test"}, 403},
		{"GET", "/trace.pb", []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "script"}, 403},
		{"GET", "/trace.pb", []string{"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "document"}, 403},
		{"GET", "/view/trace.pb", []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "iframe"}, 403},
		{"GET", "/view/trace.pb", []string{"Origin", ui.origin}, 200},
	} {
		status, header, body := request(t, tc.method, base+tc.path, tc.headers...)
		if status != tc.want || header.Get("Access-Control-Allow-Origin") != "" || len(body) > 1<<16 {
			t.Errorf("%+v: status %d, %d bytes, headers %v", tc, status, len(body), header)
		}
	}
	status, header, _ := request(t, "OPTIONS", base+"/trace.pb", "Origin", ui.origin)
	if status != 204 || header.Get("Access-Control-Allow-Origin") != ui.origin || header.Get("Access-Control-Allow-Private-Network") != "true" {
		t.Errorf("the preflight gets %d, %v", status, header)
	}
	if err := session.Wait(t.Context()); !errors.Is(err, ErrNotFetched) {
		t.Errorf("one of these counted as a delivery: %v", err)
	}
}

func TestNothingIsServedWithoutTheSecret(t *testing.T) {
	ui, trace := startUI(t, nil).ui, randomTrace(t, "trace.pb")
	trace.WriteReport = func(w io.Writer, _ []string) error {
		_, err := io.WriteString(w, "a report")
		return err
	}
	another := start(t, Options{UI: ui, Route: RoutePage}, trace).server.secret
	for _, route := range []Route{RouteURL, RoutePage} {
		server := start(t, Options{UI: ui, Route: route}, trace).server
		for _, guess := range []string{"", "/", "/..", "/" + another, "/" + server.secret[:len(server.secret)-1]} {
			for _, path := range []string{"/", "/status", "/trace.pb", "/view/", "/view/trace.pb", "/report/trace.pb", "/ui/trace.pb", "/view/reload-trace.pb"} {
				status, header, body := request(t, "GET", "http://"+loopback(server.port)+guess+path, "Origin", ui.origin)
				if status != http.StatusNotFound || strings.Contains(fmt.Sprint(header, string(body)), server.secret) {
					t.Errorf("%s%s: status %d, headers %v, %.100q", guess, path, status, header, body)
				}
			}
		}
		server.isOwnUserOnly.Store(true)
		if status, _, _ := request(t, "GET", server.address(reportPrefix, server.session.offers[0])); status != http.StatusOK {
			t.Errorf("its own user gets %d", status)
		}
	}
}

func TestChoiceOfRoute(t *testing.T) {
	ui, trace := startUI(t, nil).ui, randomTrace(t, "trace.pb")
	tab := start(t, Options{UI: ui, Route: RouteAuto}, trace).Tabs()[0]
	if byURL := strings.HasPrefix(tab.Address, ui.origin+"/#!/?url=http://127.0.0.1:") && tab.Fallback != ""; byURL == (runtime.GOOS == "darwin") {
		t.Errorf("the tab is %+v", tab)
	}
	taken, _ := takenPort(t)
	if _, err := Start(t.Context(), []Trace{trace}, Options{UI: ui, Route: RouteURL, port: taken}); err == nil {
		t.Error("the url route started without its port")
	}
	if RouteAuto.NeedsProcessor(LargeTrace-1) || !RouteAuto.NeedsProcessor(LargeTrace) || RoutePage.NeedsProcessor(LargeTrace) {
		t.Error("the wrong traces go through trace_processor")
	}
}

func TestCancellingIsNoError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := start(t, Options{UI: startUI(t, nil).ui, Route: RoutePage}, randomTrace(t, "trace.pb")).Wait(ctx); err != nil {
		t.Error(err)
	}
}

func TestParseUI(t *testing.T) {
	for address, want := range map[string]string{
		"https://UI.Example.test:443":        "https://ui.example.test/",
		"http://localhost:10000/#!/viewer":   "http://localhost:10000/",
		"https://example.test/perfetto":      "https://example.test/perfetto/",
		"http://[::1]:8080/dist/index.html":  "http://[::1]:8080/dist/index.html",
		"localhost:10000":                    "",
		"javascript:alert(1)":                "",
		"https://user:secret@example.test":   "",
		"https://example.test/?a=b":          "",
		"https://example.test;script-src%20": "",
	} {
		if ui, _ := ParseUI(address); ui.address(nil) != want {
			t.Errorf("%s reads as %q, want %q", address, ui.address(nil), want)
		}
	}
}

func TestTunnelCommand(t *testing.T) {
	for _, name := range []string{"SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"} {
		t.Setenv(name, "")
	}
	if got := TunnelCommand([]int{9001}); got != "" {
		t.Errorf("got %q outside SSH", got)
	}
	t.Setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.7 2222")
	t.Setenv("USER", "lab user")
	const want = "ssh -N -L 9001:127.0.0.1:9001 -L 40000:127.0.0.1:40000 -p 2222 'lab user@192.0.2.7'"
	if got := TunnelCommand([]int{9001, 40000}); got != want {
		t.Errorf("got %s", got)
	}
}
