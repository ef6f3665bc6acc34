// Package viewer hands traces to the Perfetto UI, from a server on the loopback interface.
package viewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"
)

const (
	// uiPort is the one local port that the UI's content security policy lets it reach.
	uiPort = 9001
	// LargeTrace is the size in bytes from which a trace is too much for a browser tab.
	LargeTrace = 512_000_000
)

// ErrNotFetched says that no browser came for a trace in time.
var ErrNotFetched = errors.New("no browser fetched the trace")

// Route is a way for a trace to reach the UI.
type Route string

// The routes.
const (
	// RouteAuto picks one of the others.
	RouteAuto Route = "auto"
	// RouteURL has the UI fetch the trace from port 9001.
	RouteURL Route = "url"
	// RoutePage has a local page on any port frame the UI, and post the trace to it.
	RoutePage Route = "page"
	// RouteProcessor has the UI query a local trace_processor, so the trace never enters the tab.
	RouteProcessor Route = "trace_processor"
)

// Routes lists the routes.
func Routes() []Route { return []Route{RouteAuto, RouteURL, RoutePage, RouteProcessor} }

// NeedsProcessor reports whether a trace of this size goes through trace_processor.
func (r Route) NeedsProcessor(size int64) bool {
	return r == RouteProcessor || r == RouteAuto && size >= LargeTrace
}

// Trace is a file to show.
type Trace struct {
	// Name is what the UI calls it. It is that of Path if empty.
	Path, Name string
	// Opening is what the UI shows first.
	Opening View
	// Findings are the views that the report links to.
	Findings []View
	// WriteReport, if not nil, writes a page to show in place of the UI, given each finding's address.
	WriteReport func(w io.Writer, links []string) error
}

// Options says how to show traces.
type Options struct {
	UI    UI
	Route Route
	// Processor is the path of trace_processor, for the traces that need it.
	Processor string
	// Timeout is how long to wait without a request from a browser.
	Timeout time.Duration

	port int // replaces uiPort in tests
}

// Session is traces on offer to a browser.
type Session struct {
	options    Options
	offers     []*offer
	server     *server
	processors []*processor
}

// offer is one trace of a session.
type offer struct {
	Trace
	name  string // unique in the session
	route Route
	file  *os.File
	size  int64
	// processorPort is where its trace_processor listens, on RouteProcessor.
	processorPort int
	report        []byte
}

// Start makes traces available. With trace_processor, it returns once they are loaded.
// The caller must call Close.
func Start(ctx context.Context, traces []Trace, o Options) (*Session, error) {
	o.port = cmp.Or(o.port, uiPort)
	s := &Session{options: o}
	if err := s.start(ctx, traces); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) start(ctx context.Context, traces []Trace) error {
	for _, trace := range traces {
		if err := s.add(ctx, trace); err != nil {
			return err
		}
	}
	listener, err := s.listen()
	if err != nil {
		return err
	}
	s.server = newServer(listener, s)
	for _, offer := range s.offers {
		if offer.report, err = s.renderReport(offer); err != nil {
			return errors.Join(err, listener.Close())
		}
	}
	s.server.start()
	return nil
}

func (s *Session) add(ctx context.Context, trace Trace) error {
	file, err := os.Open(trace.Path)
	if err != nil {
		return err
	}
	trace.Name = cmp.Or(trace.Name, filepath.Base(trace.Path))
	o := &offer{Trace: trace, name: trace.Name, route: RoutePage, file: file}
	for n := 2; slices.ContainsFunc(s.offers, func(other *offer) bool { return other.name == o.name }); n++ {
		o.name = fmt.Sprintf("%d-%s", n, trace.Name)
	}
	s.offers = append(s.offers, o)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	o.size = info.Size()
	if !s.options.Route.NeedsProcessor(o.size) {
		return nil
	}
	p, err := startProcessor(ctx, trace.Path, s.options)
	if err != nil {
		return err
	}
	s.processors = append(s.processors, p)
	o.route, o.processorPort = RouteProcessor, p.port
	return nil
}

// listen takes the UI's port if the traces are to go by URL, and otherwise any.
func (s *Session) listen() (net.Listener, error) {
	// Safari, the default on macOS, does not let an https page fetch from http://127.0.0.1.
	preferURL := s.options.Route == RouteAuto && len(s.offers) == 1 && len(s.processors) == 0 && runtime.GOOS != "darwin"
	if preferURL || s.options.Route == RouteURL {
		listener, err := listenOn(s.options.port)
		if err == nil {
			for _, offer := range s.offers {
				offer.route = RouteURL
			}
			return listener, nil
		}
		if !preferURL {
			return nil, fmt.Errorf("the url route needs port %d (the page route does not): %w", s.options.port, err)
		}
	}
	return listenOn(0)
}

func listenOn(port int) (net.Listener, error) { return net.Listen("tcp4", loopback(port)) }

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// Tab is what to open in a browser for one trace.
type Tab struct {
	// Short leads to Address, for as long as the session lasts.
	Address, Short string
	// Fallback, if not empty, shows the same where the browser keeps the UI from fetching the trace.
	Fallback string
	// Advice, if not empty, is what the user has to do in the UI.
	Advice string
}

// Tabs returns a tab for each trace, in order.
func (s *Session) Tabs() []Tab {
	var tabs []Tab
	for _, offer := range s.offers {
		tab := Tab{Address: s.addressOf(offer, opening), Short: s.shortAddressOf(offer, opening)}
		switch {
		case offer.report != nil:
			tab.Address = s.server.address(reportPrefix, offer)
			tab.Short = tab.Address
		case offer.route == RouteURL:
			tab.Fallback = s.server.address(pagePrefix, offer)
		}
		if offer.route == RouteProcessor {
			tab.Advice = `When the UI asks whether to use the loaded trace, say yes.`
			if offer.processorPort != s.options.port {
				tab.Advice += fmt.Sprintf(" Port %d is taken, so first switch on the UI's flag cspAllowAnyWebsocketPort at %s#!/flags",
					s.options.port, s.options.UI.address(nil))
			}
		}
		tabs = append(tabs, tab)
	}
	return tabs
}

// opening stands in for a finding's number, which starts at 1, to mean Trace.Opening.
const opening = 0

func (o *offer) view(finding int) View {
	if finding == opening {
		return o.Opening
	}
	return o.Findings[finding-1]
}

// addressOf returns the address that shows a finding of a trace in the UI.
func (s *Session) addressOf(o *offer, finding int) string {
	parameters := o.view(finding).parameters()
	switch o.route {
	case RouteURL:
		parameters.Set("url", s.server.address(tracePrefix, o))
	case RouteProcessor:
		if o.processorPort != s.options.port {
			parameters.Set("rpc_port", strconv.Itoa(o.processorPort))
		}
	default:
		return s.shortAddressOf(o, finding)
	}
	return s.options.UI.address(parameters)
}

// shortAddressOf returns the server's own address for a finding.
func (s *Session) shortAddressOf(o *offer, finding int) string {
	address := s.server.address(shortPrefix, o)
	if o.route == RoutePage {
		address = s.server.address(pagePrefix, o)
	}
	if finding == opening {
		return address
	}
	return fmt.Sprint(address, "?finding=", finding)
}

// Ports returns the local ports that the browser must reach.
func (s *Session) Ports() []int {
	ports := []int{s.server.port}
	for _, p := range s.processors {
		ports = append(ports, p.port)
	}
	return ports
}

// Stays reports whether the browser goes on needing the session after it has opened the tabs.
func (s *Session) Stays() bool {
	return len(s.processors) > 0 || slices.ContainsFunc(s.offers, func(o *offer) bool { return o.report != nil })
}

// Wait returns when the browser has every trace, or ctx ends. A served report lasts until the
// browser has been quiet for Options.Timeout, and trace_processor for as long as it runs.
func (s *Session) Wait(ctx context.Context) error {
	if len(s.processors) > 0 {
		return waitForAny(ctx, s.processors)
	}
	for {
		delivered, requested := s.server.progress()
		if delivered == len(s.offers) && !s.Stays() {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.server.activity:
		case <-time.After(s.options.Timeout):
			if s.server.sending.Load() > 0 {
				continue
			}
			if requested && s.Stays() {
				return nil
			}
			return fmt.Errorf("%w within %s", ErrNotFetched, s.options.Timeout)
		}
	}
}

// Close stops serving, and ends every trace_processor.
func (s *Session) Close() {
	if s.server != nil {
		s.server.stop()
	}
	for _, p := range s.processors {
		p.stop()
	}
	for _, offer := range s.offers {
		_ = offer.file.Close()
	}
}
