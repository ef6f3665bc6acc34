package config

import (
	"fmt"

	"github.com/capture/capture/internal/base/pb"
)

// Kind says what sort of thing an [Omission] is about.
type Kind string

// The kinds of omission.
const (
	KindSource   Kind = "source"   // a data source
	KindCategory Kind = "category" // an atrace category
	KindEvent    Kind = "event"    // an ftrace event
	KindApp      Kind = "app"      // a process name or pattern
	KindField    Kind = "field"    // any other field or value
)

// Omission is something that was asked for and is not sent to the device.
type Omission struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
	// Optional is true for a data source that would have helped, but was not itself asked for.
	Optional bool `json:"optional,omitempty"`
	// File and Line say where the user wrote it, if they did. A binary config has no lines.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// String returns a sentence such as: left out category thermal: the device does not have it.
func (o Omission) String() string {
	kind := string(o.Kind)
	if o.Kind == KindSource {
		kind = "data source"
	}
	var where string
	if o.Line > 0 {
		where = fmt.Sprintf(" (%s, line %d)", o.File, o.Line)
	}
	return fmt.Sprintf("left out %s %s%s: %s", kind, o.Name, where, o.Reason)
}

func omission(kind Kind, name string, origin *pb.TextField, reason string) Omission {
	return Omission{Kind: kind, Name: name, Reason: reason, File: origin.GetFile(), Line: int(origin.GetLine())}
}
