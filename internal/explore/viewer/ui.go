package viewer

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/model/trace"
)

// DefaultUI is Google's Perfetto UI.
const DefaultUI = "https://ui.perfetto.dev"

// UI is where a Perfetto UI is hosted.
type UI struct {
	origin string // as a browser sends it
	path   string
}

// ParseUI reads a UI's address. It may have a path, for a UI that is hosted in a folder.
func ParseUI(address string) (UI, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" ||
		!regexp.MustCompile(`^([\w.-]+|\[[0-9A-Fa-f:]+\])(:\d+)?$`).MatchString(u.Host) {
		return UI{}, fmt.Errorf("%q is not the address of a Perfetto UI, such as %s or http://localhost:10000", address, DefaultUI)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	ui := UI{origin: u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort), path: u.EscapedPath()}
	if !strings.HasSuffix(ui.path, "/") && !strings.HasSuffix(ui.path, ".html") {
		ui.path += "/"
	}
	return ui, nil
}

// address returns the UI's address with parameters, which it reads from the fragment.
func (ui UI) address(parameters url.Values) string {
	if len(parameters) == 0 {
		return ui.origin + ui.path
	}
	// The trace's own address goes first and stays readable, as in Perfetto's documentation.
	rest := maps.Clone(parameters)
	rest.Del("url")
	query := rest.Encode()
	if trace := parameters.Get("url"); trace != "" {
		query = strings.TrimSuffix("url="+url.QueryEscape(trace)+"&"+query, "&")
	}
	return ui.origin + ui.path + "#!/?" + strings.NewReplacer("+", "%20", "%3A", ":", "%2F", "/").Replace(query)
}

// Thread names a track to pin.
type Thread struct {
	Name string
	Tid  int
}

// View is what the UI shows once the trace has loaded. The zero value is the whole trace.
type View struct {
	// Ts and Dur are a span to bring into view, in nanoseconds on the trace's clock.
	Ts, Dur int64
	// Pid and Tid narrow down the slice to select.
	Pid, Tid int
	Pinned   []Thread
	// Bounds, unless empty, are the trace's. The UI ignores a zoom that passes them.
	Bounds trace.Span
}

// inside keeps a little away from the trace's ends, where the UI may count other events than we do.
func (v View) inside() trace.Span {
	slack := min(1e6, v.Bounds.Dur()/100)
	return trace.Span{Start: v.Bounds.Start + slack, End: v.Bounds.End - slack}
}

func (v View) parameters() url.Values {
	parameters := url.Values{}
	set := func(name string, value int64) {
		if value > 0 {
			parameters.Set(name, strconv.FormatInt(value, 10))
		}
	}
	if v.Ts > 0 || v.Dur > 0 {
		// What led up to a span, and what it delayed, are part of the answer.
		const aroundAnInstant = 100e6
		margin := max(v.Dur/4, 2e6)
		if v.Dur <= 0 {
			margin = aroundAnInstant
		}
		visible := trace.Span{Start: max(1, v.Ts-margin), End: v.Ts + max(v.Dur, 0) + margin}
		if inside := v.inside(); visible.Overlap(inside) > 0 {
			visible = visible.Clip(inside)
		}
		set("visStart", visible.Start)
		set("visEnd", visible.End)
		set("ts", v.Ts)
		set("dur", v.Dur)
		set("pid", int64(v.Pid))
		set("tid", int64(v.Tid))
	}
	if len(v.Pinned) > 0 {
		parameters.Set("startupCommands", pinCommands(v.Pinned))
	}
	return parameters
}

// pinCommands pins threads in order. The UI names a thread's tracks "NAME TID".
func pinCommands(threads []Thread) string {
	type command struct {
		ID   string   `json:"id"`
		Args []string `json:"args"`
	}
	var commands []command
	for _, thread := range threads {
		name := regexp.QuoteMeta(thread.Name)
		if name == "" {
			name = "Thread"
		}
		commands = append(commands, command{"dev.perfetto.PinTracksByRegex", []string{fmt.Sprintf(`^%s %d\b`, name, thread.Tid)}})
	}
	text, _ := json.Marshal(commands) // strings always marshal
	return string(text)
}
