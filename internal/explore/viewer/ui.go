package viewer

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"strings"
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
	return ui.origin + ui.path + "#!/?" + strings.NewReplacer("+", "%20", "%3A", ":", "%2F", "/", "%2C", ",").Replace(query)
}
