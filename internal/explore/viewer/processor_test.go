package viewer

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	json "github.com/go-json-experiment/json/v1"
)

// TestMain makes this program the stand-in for trace_processor when TEST_PROCESSOR says of which kind.
func TestMain(m *testing.M) {
	kind := os.Getenv("TEST_PROCESSOR")
	if kind == "" {
		m.Run()
		return
	}
	flags := flag.NewFlagSet("trace_processor", flag.ExitOnError)
	serve, port := flags.Bool("httpd", false, ""), flags.Int("http-port", uiPort, "")
	if kind != "old" {
		flags.String(corsFlag, "", "")
	}
	_ = flags.Parse(os.Args[1:])
	if _, err := os.Stat(flags.Arg(0)); err != nil || !*serve || kind == "failing" {
		fmt.Fprintln(os.Stderr, "Could not read trace file")
		os.Exit(1)
	}
	time.Sleep(150 * time.Millisecond) // it listens only once it has loaded the trace
	_ = http.ListenAndServe(loopback(*port), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/crash" {
			os.Exit(3)
		}
		_ = json.NewEncoder(w).Encode(os.Args[1:])
	}))
}

func processorOptions(t *testing.T, kind string) Options {
	t.Helper()
	t.Setenv("TEST_PROCESSOR", kind)
	return Options{UI: startUI(t, nil).ui, Route: RouteProcessor, Processor: os.Args[0]}
}

func TestTraceProcessorServesUntilClose(t *testing.T) {
	for kind, wantsOrigin := range map[string]bool{"new": true, "old": false} {
		o, trace := processorOptions(t, kind), randomTrace(t, "trace.pb")
		session := start(t, o, trace)
		address := loopback(session.Ports()[1])
		_, _, args := request(t, "POST", "http://"+address+"/status")
		if !strings.Contains(string(args), "trace.pb") || strings.Contains(string(args), o.UI.origin) != wantsOrigin {
			t.Errorf("the %s one was started with %s", kind, args)
		}
		if tab := session.Tabs()[0]; tab.Address != o.UI.address(nil) || !session.Stays() {
			t.Errorf("the tab is %+v", tab)
		}
		session.Close()
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			t.Error("trace_processor outlived the session")
		}
	}
}

func TestTraceProcessorOnAnotherPortBehindAReport(t *testing.T) {
	o, trace := processorOptions(t, "new"), randomTrace(t, "trace.pb")
	o.port, _ = takenPort(t)
	trace.Findings = []View{{Selected: Slice{Ts: 1e9}}}
	trace.WriteReport = func(w io.Writer, links []string) error {
		_, err := io.WriteString(w, links[0])
		return err
	}
	session := start(t, o, trace)
	tab, port := session.Tabs()[0], session.processors[0].port
	_, _, short := request(t, "GET", tab.Address)
	_, header, _ := request(t, "GET", string(short))
	if link := header.Get("Location"); !strings.Contains(link, fmt.Sprintf("rpc_port=%d&ts=1000000000", port)) ||
		!strings.Contains(tab.Advice, "cspAllowAnyWebsocketPort") {
		t.Errorf("the link is %s, and the tab %+v", link, tab)
	}
	if status, _, _ := request(t, "GET", session.server.address(tracePrefix, session.offers[0])); status != 404 {
		t.Errorf("the trace is served too: %d", status)
	}
	if response, err := http.Get("http://" + loopback(port) + "/crash"); err == nil {
		response.Body.Close()
	}
	if err := session.Wait(t.Context()); err == nil || !strings.Contains(err.Error(), "exit status 3") {
		t.Errorf("after a crash, the wait ends with %v", err)
	}
}

func TestTraceProcessorThatCannotLoadIsQuoted(t *testing.T) {
	o := processorOptions(t, "failing")
	o.port, _ = takenPort(t)
	if _, err := Start(t.Context(), []Trace{randomTrace(t, "trace.pb")}, o); err == nil || !strings.Contains(err.Error(), "Could not read trace file") {
		t.Errorf("got %v", err)
	}
}
