package config

import (
	"time"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/base/text/suggest"
)

// The limits of traced.
const (
	maxDuration = 7 * 24 * time.Hour
	maxBuffers  = 128
	maxBufferKB = 4<<20 - pageKB
	pageKB      = 4
)

// check refuses what traced would, where only the user can say what was meant. traced itself
// gives no line, and perfetto exits 0 all the same.
func (c *Config) check() error {
	buffers := c.trace.GetBuffers()
	if len(buffers) > maxBuffers {
		return fieldError(notesOf(buffers[maxBuffers]).Self, "there are %d buffers; Perfetto allows %d", len(buffers), maxBuffers)
	}
	if len(c.trace.GetDataSources()) > 0 {
		for _, buffer := range buffers {
			if size := buffer.GetSizeKb(); size == 0 || size > maxBufferKB {
				return fieldError(notesOf(buffer).Self, "a buffer needs a size_kb from 1 to %d, not %d%s", maxBufferKB, size, misspelling(notesOf(buffer), "size_kb"))
			}
		}
	}
	for _, source := range c.trace.GetDataSources() {
		settings := source.GetConfig()
		if settings.GetName() == "" {
			return fieldError(notesOf(source).Self, `this data source has no name; it needs config { name: "..." }`)
		}
		if target := int(settings.GetTargetBuffer()); target >= max(1, len(buffers)) {
			return fieldError(originOf(settings, "target_buffer"), "%s has target_buffer %d, but the config has %d buffers, numbered from 0",
				settings.GetName(), target, len(buffers))
		}
	}
	if c.duration > maxDuration {
		return fieldError(originOf(c.trace, "duration_ms"), "duration_ms is over 7 days, Perfetto's limit")
	}
	if milliseconds(c.trace.GetTriggerConfig().GetTriggerTimeoutMs()) > maxDuration {
		return fieldError(originOf(c.trace.GetTriggerConfig(), "trigger_timeout_ms"), "trigger_timeout_ms is over 7 days, Perfetto's limit")
	}
	return nil
}

// checkRecords refuses a config without data sources. Read does not, as presets may supply them.
func (c *Config) checkRecords() error {
	notes := notesOf(c.trace)
	switch {
	case len(c.trace.GetDataSources()) > 0:
		return nil
	case len(c.trace.GetActivateTriggers()) > 0:
		return fieldError(notes.Self, "the config has no data sources: it only fires triggers; use trigger_perfetto on the device for that")
	}
	return fieldError(notes.Self, "the config has no data sources, so it would record nothing; add a data_sources block, or a preset%s",
		misspelling(notes, "data_sources"))
}

// misspelling points to a field outside the schema that was probably meant to be wanted.
func misspelling(notes *pb.Notes, wanted string) string {
	for _, field := range notes.Foreign {
		if _, ok := suggest.Nearest(field.Name, []string{wanted}); ok {
			return " (" + place(field) + field.Name + " should be " + wanted + ")"
		}
	}
	return ""
}
