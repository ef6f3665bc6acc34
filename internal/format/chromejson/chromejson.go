// Package chromejson reads Chrome's JSON trace format, as Flutter, Hermes and WebView write it.
//
// Its events are in no order, so they are decoded one by one into small rows, and sorted at the end.
package chromejson

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/capture/capture/internal/base/text/utf8text"
	"github.com/capture/capture/internal/format/container"
	"github.com/capture/capture/internal/model/trace"
)

// ErrNothing says that some JSON is no trace.
var ErrNothing = errors.New("it has no trace events")

// Chrome's DevTools and Flutter's put much before the events.
var opening = regexp.MustCompile(
	`(?s)^\s*(\{.*"(traceEvents"\s*:|stackFrames"\s*:|devToolsSnapshot"\s*:|source"\s*:\s*"DevTools")|\[\s*\{.*"ph"\s*:)`)

// Recognize reports whether data starts as a trace does. Read also takes one whose events come later.
func Recognize(head []byte) bool { return opening.Match(utf8text.Decode(head)) }

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// reader takes in a file's events.
type reader struct {
	b       *trace.Builder
	decoder *jsontext.Decoder
	tasks   tasks
	events  events
	samples samples
	// isInEvent says that the decoder failed within one.
	isInEvent bool
	// hasEvents says that some object had a phase, whether or not it was of use.
	hasEvents bool
}

// Read reads a trace up to any cut.
func Read(ctx context.Context, in *container.Input, b *trace.Builder) error {
	text := in.Text(ctx)
	r := &reader{b: b, decoder: jsontext.NewDecoder(text, lenient...), tasks: tasks{b: b}}
	r.events, r.samples = events{b: b, tasks: &r.tasks}, samples{b: b, tasks: &r.tasks}
	t := b.Trace
	t.Format = trace.JSONFormat
	var err error
	isArray := r.decoder.PeekKind() == '['
	for err == nil && (r.decoder.PeekKind() == '{' || r.decoder.PeekKind() == '[') {
		t.Contents.Sessions++
		err = r.readValue(0)
	}
	if err == nil {
		if _, err = r.decoder.ReadToken(); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if refusal := container.Refusal(err); refusal != nil {
		return refusal
	}
	// A program that traces until it is killed cannot close its array, so the format lets it leave that out. Many
	// end their last event with a comma too.
	_, afterRest := text.Peek(1)
	isAtEnd := !r.isInEvent && errors.Is(afterRest, io.EOF) && len(bytes.Trim(r.decoder.UnreadBuffer(), ", \t\r\n]}")) == 0
	switch isCut := errors.Is(err, io.ErrUnexpectedEOF); {
	case err == nil || isAtEnd && (isArray || !isCut):
	case isCut:
		t.CutOff = true
	default:
		t.Loss.InvalidAt = r.decoder.InputOffset() + 1
	}
	t.Contents.Bytes = r.decoder.InputOffset()
	if len(r.events.rows)+len(r.samples.rows) == 0 {
		return r.whyEmpty(in.Head)
	}
	r.events.replay()
	r.samples.replay()
	r.tasks.finish()
	return ctx.Err()
}

// whyEmpty tells a trace that gave nothing from JSON that is no trace.
func (r *reader) whyEmpty(head []byte) error {
	switch t := r.b.Trace; {
	case !r.hasEvents && !Recognize(head):
	case t.Loss.InvalidAt > 0:
		return fmt.Errorf("its JSON is invalid after byte %d, before any slice, counter or sample; "+
			"look there for a mistake such as a comma before a closing bracket", t.Loss.InvalidAt-1)
	case t.CutOff:
		return errors.New("its JSON is cut off before any slice, counter or sample; copy or record it again")
	case r.hasEvents:
		return errors.New(`none of its JSON events can be read as a slice, a counter or a sample; check their "ph" and "ts"`)
	}
	return ErrNothing
}

// readValue reads an array of events, or an object that may have one. Flutter's DevTools put theirs a level down.
func (r *reader) readValue(depth int) error {
	if r.decoder.PeekKind() == '[' {
		return eachElement(r.decoder, r.readEvent)
	}
	return eachMember(r.decoder, func(key string) error {
		switch kind := r.decoder.PeekKind(); {
		case key == "traceEvents" && kind == '[', depth == 0 && kind == '{' &&
			(key == "performance" || key == "timeline" || key == "result"):
			return r.readValue(depth + 1)
		case key == "samples" && kind == '[':
			return eachElement(r.decoder, r.readSample)
		case key == "stackFrames" && kind == '{':
			return eachMember(r.decoder, func(id string) error { return r.samples.readFrame(r.decoder, id) })
		case key == "systemTraceEvents":
			r.b.Skip("systraces inside it", 1)
		}
		return r.decoder.SkipValue()
	})
}

func (r *reader) readEvent() error {
	var e fields
	isObject, err := e.decode(r.decoder)
	r.isInEvent, r.hasEvents = isObject && err != nil, r.hasEvents || e.Phase != ""
	e.Phase = e.Phase[:min(1, len(e.Phase))] // as in trace_processor
	switch {
	case err != nil || !isObject || e.Phase == "":
	case e.Phase == "M":
		r.tasks.name(&e)
	case e.Phase == "P":
		r.samples.add(&e)
	default:
		r.events.add(&e)
	}
	return err
}

func (r *reader) readSample() error {
	var e fields
	isObject, err := e.decode(r.decoder)
	if err == nil && isObject {
		r.samples.add(&e)
	}
	return err
}

func eachElement(d *jsontext.Decoder, read func() error) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' {
		err = read()
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

func eachMember(d *jsontext.Decoder, read func(key string) error) error {
	_, err := d.ReadToken()
	for err == nil {
		var key jsontext.Token
		if key, err = d.ReadToken(); err != nil || key.Kind() == '}' {
			break
		}
		err = read(key.String())
	}
	return err
}
