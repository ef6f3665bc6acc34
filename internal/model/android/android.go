// Package android finds what Android's framework and runtime mark in a trace: frames, startups,
// lock waits, binder transactions and garbage collections.
//
// Each function returns every such event, including those that Perfetto's standard library loses.
// An event keeps what is needed to tell whether, and how, Perfetto would list it, so that SQL tables
// and reports are two views of the same events.
package android

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// slicesCalled lists the slices that have exactly this name, by start time.
func slicesCalled(t *trace.Trace, name string) []trace.SliceID {
	id, ok := t.FindString(name)
	if !ok {
		return nil
	}
	return t.ByStart(slices.Clone(t.SlicesWithName(id)))
}

// slicesPrefixed lists the slices whose name starts with prefix, by start time.
func slicesPrefixed(t *trace.Trace, prefix string) []trace.SliceID {
	return t.SlicesNamed(func(name string) bool { return strings.HasPrefix(name, prefix) })
}

func onMainThread(t *trace.Trace, id trace.SliceID) bool {
	thread := t.SliceThread(id)
	return thread != trace.NoThread && t.IsMainThread(thread)
}
