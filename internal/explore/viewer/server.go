package viewer

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// What is served of a trace. A path is the server's secret, one of these, and the trace's name, which
// comes last because the UI takes its title from there. No path is ever looked up on disk.
const (
	tracePrefix  = "/"
	pagePrefix   = "/view/"
	reportPrefix = "/report/"
	// shortPrefix redirects to the UI, whose address holds whole tracks. A terminal would drown in that.
	shortPrefix = "/ui/"
	// workerPrefix is beside the page, since a service worker covers only its own folder.
	workerPrefix = pagePrefix + "reload-"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed reload.js
	workerSource string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Parse(pageSource))
})

type server struct {
	session  *Session
	listener net.Listener
	port     int
	http     *http.Server
	// secret keeps out the host's other users. Only the answer to a request that has it may hold it.
	secret string
	// activity gets a signal after each request that was served.
	activity chan struct{}
	sending  atomic.Int32

	// isOwnUserOnly says that the secret has been on a command line, where any user may read it.
	isOwnUserOnly atomic.Bool

	mu        sync.Mutex
	delivered map[*offer]bool
	requested bool
}

func newServer(listener net.Listener, session *Session) *server {
	s := &server{session: session, listener: listener, port: portOf(listener), activity: make(chan struct{}, 1), delivered: map[*offer]bool{}}
	s.secret = strings.ToLower(rand.Text())
	s.http = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	return s
}

func (s *server) start() {
	go func() { _ = s.http.Serve(s.listener) }()
}

// stop lets a response that is being flushed finish, but not a browser's spare connections.
func (s *server) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	_ = s.http.Shutdown(ctx)
	_ = s.http.Close()
}

func (s *server) address(prefix string, o *offer) string {
	return "http://" + loopback(s.port) + s.path(prefix, o)
}

func (s *server) path(prefix string, o *offer) string {
	return "/" + s.secret + prefix + url.PathEscape(o.name)
}

func (s *server) progress() (delivered int, requested bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.delivered), s.requested
}

func (s *server) noteServed(delivered *offer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requested = true
	if delivered != nil {
		s.delivered[delivered] = true
	}
	select {
	case s.activity <- struct{}{}:
	default:
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-cache, no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("X-Frame-Options", "DENY")
	w.Header().Set("Referrer-Policy", "no-referrer")
	if !s.admits(r) {
		http.Error(w, "this server answers only the Perfetto UI and its own pages, at "+loopback(s.port), http.StatusForbidden)
		return
	}
	if s.isOwnUserOnly.Load() && isAnotherUsers(r.RemoteAddr, s.port) {
		http.Error(w, "this server answers only the user who ran capture; --no-browser lifts that", http.StatusForbidden)
		return
	}
	prefix, o := s.find(r.URL.Path)
	// The UI may read the trace, and the 404 that says that this is no trace_processor.
	if origin := r.Header.Get("Origin"); origin == s.session.options.UI.origin && (o == nil || prefix == tracePrefix) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		if r.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Methods", "GET")
			w.Header().Set("Access-Control-Allow-Private-Network", "true")
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	switch {
	case o == nil || r.Method != http.MethodGet && r.Method != http.MethodHead:
		http.NotFound(w, r)
	case prefix == tracePrefix:
		s.serveTrace(w, r, o)
	case prefix == workerPrefix:
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		_, _ = io.WriteString(w, workerSource)
	case prefix == reportPrefix:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = w.Write(o.report)
		s.noteServed(nil)
	default:
		s.serveView(w, r, prefix, o)
	}
}

// admits keeps other sites out. The Host check stops one whose name was pointed at 127.0.0.1.
func (s *server) admits(r *http.Request) bool {
	if r.Host != loopback(s.port) && r.Host != "localhost:"+strconv.Itoa(s.port) {
		return false
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		return origin == s.session.options.UI.origin || origin == "http://"+r.Host
	}
	// Another site's <img> or <script> sends no Origin. A link from one may lead to our pages.
	site := r.Header.Get("Sec-Fetch-Site")
	prefix, _ := s.find(r.URL.Path)
	return site == "" || site == "none" || site == "same-origin" ||
		prefix != tracePrefix && r.Header.Get("Sec-Fetch-Dest") == "document"
}

// find returns what a path names, or nil.
func (s *server) find(path string) (prefix string, found *offer) {
	secret, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if subtle.ConstantTimeCompare([]byte(secret), []byte(s.secret)) != 1 {
		return "", nil
	}
	for _, o := range s.session.offers {
		prefix, ok := strings.CutSuffix("/"+rest, o.name)
		switch {
		case !ok:
		case prefix == reportPrefix && o.report != nil, prefix == shortPrefix && o.route != RoutePage,
			slices.Contains([]string{tracePrefix, pagePrefix, workerPrefix}, prefix) && o.route != RouteProcessor:
			return prefix, o
		}
	}
	return "", nil
}

func (s *server) serveTrace(w http.ResponseWriter, r *http.Request, o *offer) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(o.size, 10))
	if r.Method == http.MethodHead {
		return
	}
	s.sending.Add(1)
	defer s.sending.Add(-1)
	// After a transfer that broke off, the browser can reload and try again.
	_, err := io.CopyN(w, io.NewSectionReader(o.file, 0, o.size), o.size)
	if err == nil && http.NewResponseController(w).Flush() == nil {
		s.noteServed(o)
	}
}

// pageData fills page.html.
type pageData struct {
	Name, Nonce, TracePath, WorkerPath string
	UIOrigin, UIAddress                string
}

// serveView leads to the UI at the finding that a request names, by a page or by a redirect.
func (s *server) serveView(w http.ResponseWriter, r *http.Request, prefix string, o *offer) {
	finding := opening
	if text := r.URL.Query().Get("finding"); text != "" {
		var err error
		if finding, err = strconv.Atoi(text); err != nil || finding < 1 || finding > len(o.Findings) {
			http.NotFound(w, r)
			return
		}
	}
	defer s.noteServed(nil)
	if prefix == shortPrefix {
		w.Header().Set("Location", s.session.addressOf(o, finding))
		w.WriteHeader(http.StatusFound)
		return
	}
	ui := s.session.options.UI
	data := pageData{Name: o.name, Nonce: rand.Text(), TracePath: s.path(tracePrefix, o), WorkerPath: s.path(workerPrefix, o),
		UIOrigin: ui.origin, UIAddress: ui.address(o.view(finding).parameters())}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(
		"default-src 'none'; img-src data:; connect-src 'self'; worker-src 'self'; frame-src http: https:; script-src 'nonce-%[1]s'; style-src 'nonce-%[1]s'", data.Nonce))
	_ = pageTemplate().Execute(w, data) // it fails only if the browser has gone
}

func (s *Session) renderReport(o *offer) ([]byte, error) {
	if o.WriteReport == nil {
		return nil, nil
	}
	var links []string
	for i := range o.Findings {
		links = append(links, s.shortAddressOf(o, i+1))
	}
	var page bytes.Buffer
	err := o.WriteReport(&page, links)
	return page.Bytes(), err
}
