package presets

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/base/text/suggest"
	"github.com/capture/capture/internal/model/datasource"
)

// Request is what to record. The zero value is the default presets, until stopped.
type Request struct {
	// Presets are names from [List]. With none, and no Config, the default ones are used.
	Presets []string
	// Apps are package or process names. Naming one also brings what it takes to explain it.
	Apps []string
	// Events are extra atrace categories, or ftrace events as group/event.
	Events []string
	// OnlyEvents leaves the default presets out, as record_android_trace does for the events that it is given.
	OnlyEvents bool
	// Config is the user's own config, or nil. Its settings win over the presets'.
	Config *config.Config
	// Duration, unless 0, is how long to record.
	Duration time.Duration
	// BufferBytes, unless 0, is the size of the main buffer.
	BufferBytes int64
	// Ring keeps only the newest buffer-full, instead of streaming to a file on the device.
	Ring bool
	// UserDir is a folder with the user's presets, or "".
	UserDir string
}

// Build returns one config with everything in the request.
func Build(r Request) (*config.Config, error) {
	names := r.Presets
	if len(names) == 0 && r.Config == nil && (!r.OnlyEvents || len(r.Events) == 0) {
		names = defaultNames()
	}
	parts, err := loadNamed(names, r)
	if err != nil {
		return nil, err
	}
	plan := config.Plan{Base: r.Config, Parts: parts, Apps: r.Apps, Events: r.Events,
		Duration: r.Duration, BufferBytes: r.BufferBytes, Ring: r.Ring}
	onlyConfig := len(parts) == 0 && len(r.Events) == 0
	if onlyConfig && (len(r.Apps) == 0 || len(r.Config.DataSources()) == 0) {
		return config.Merge(plan)
	}
	support := []string{"names"}
	// Over hours, an app's slices would cost more than all that is being measured.
	explainsApp := len(r.Apps) > 0 && !slices.EqualFunc(names, []string{"battery"}, strings.EqualFold)
	if explainsApp {
		support = append(support, "app")
	}
	if explainsApp || r.OnlyEvents && slices.Contains(r.Events, "gfx") {
		support = append(support, "timeline")
	}
	for _, name := range support {
		part, err := loadSupport(name)
		if err != nil {
			return nil, err
		}
		plan.Extras = append(plan.Extras, part)
	}
	return config.Merge(plan)
}

func loadNamed(names []string, r Request) ([]*config.Config, error) {
	entries, listErr := catalog(r.UserDir)
	hasApp := slices.ContainsFunc(r.Apps, func(app string) bool { return app != "*" })
	var parts []*config.Config
	loaded := map[string]bool{}
	for _, name := range names {
		at := slices.IndexFunc(entries, func(e entry) bool { return strings.EqualFold(e.name, name) })
		switch {
		case at < 0 && listErr != nil:
			return nil, fmt.Errorf("there is no built-in preset %q; %w", name, listErr)
		case at < 0:
			return nil, unknownPreset(name, entries)
		case loaded[entries[at].name]:
			continue
		}
		preset, part, err := entries[at].load()
		if err != nil {
			return nil, err
		}
		if preset.NeedsApp && !hasApp {
			return nil, fmt.Errorf("preset %s profiles one app, so it needs --app PACKAGE", preset.Name)
		}
		loaded[preset.Name] = true
		parts = append(parts, part)
	}
	return parts, nil
}

func unknownPreset(name string, entries []entry) error {
	var known []string
	for _, entry := range entries {
		known = append(known, entry.name)
	}
	hint := ""
	if _, isFile := presetName(name); isFile {
		hint = " (a file goes after --config)"
	} else if datasource.IsCategory(strings.ToLower(name)) || strings.Contains(name, "/") {
		hint = " (for the atrace category or ftrace event, use -e " + name + ")"
	} else if nearest, ok := suggest.Nearest(name, known); ok {
		hint = " (did you mean " + nearest + "?)"
	}
	return fmt.Errorf("there is no preset %q%s; the presets are %s", name, hint, strings.Join(known, ", "))
}

func loadSupport(name string) (*config.Config, error) {
	file, err := files.Open("support/" + name + ".pbtx")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return config.Read("", file)
}
