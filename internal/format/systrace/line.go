package systrace

import (
	"bytes"
	"strconv"
)

// line is one event:
//
//	RenderThread-3697  ( 3413) [002] ...1  2191.832193: tracing_mark_write: B|3413|query
//
// Older kernels give neither the process in brackets nor the flags.
type line struct {
	task, event, details []byte
	tid, pid, cpu        int64
	ts                   int64
}

func number(text []byte) (int64, bool) {
	value, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 32)
	return value, err == nil && value >= 0
}

// parse tries each bracket in turn, since a task's name may hold anything.
func (l *line) parse(text []byte) bool {
	const furthestBracket = 64
	for at := 1; at < min(len(text), furthestBracket); at++ {
		if text[at] == '[' && text[at-1] == ' ' && l.parseTask(text[:at]) && l.parseEvent(text[at+1:]) {
			return true
		}
	}
	return false
}

func (l *line) parseTask(text []byte) (ok bool) {
	text, l.pid = bytes.TrimSpace(text), 0
	if open := bytes.LastIndexByte(text, '('); open > 0 && text[len(text)-1] == ')' {
		if pid, isKnown := number(text[open+1 : len(text)-1]); isKnown {
			l.pid = pid
		}
		text = text[:open]
	}
	dash := bytes.LastIndexByte(text, '-')
	l.task = text[:max(dash, 0)]
	l.tid, ok = number(text[dash+1:])
	return ok && dash >= 0
}

func (l *line) parseEvent(text []byte) (ok bool) {
	cpu, text, _ := bytes.Cut(text, []byte("]"))
	when, text, _ := bytes.Cut(text, []byte(": "))
	// The flags may touch the time, which is the digits on both sides of the last dot.
	dot := max(0, bytes.LastIndexByte(when, '.'))
	when = when[len(bytes.TrimRight(when[:dot], "0123456789")):]
	// trace_processor goes through a float too, and so is up to a nanosecond out.
	seconds, err := strconv.ParseFloat(string(when), 64)
	l.ts = int64(seconds * 1e9)
	l.event, l.details, _ = bytes.Cut(bytes.TrimLeft(text, " "), []byte(":"))
	l.details = bytes.TrimLeft(l.details, " ")
	l.cpu, ok = number(cpu)
	return ok && err == nil && seconds >= 0 && seconds < 9e9 && len(l.event) > 0 && bytes.IndexByte(when, '.') > 0
}

// clockMark starts the markers with which tools line up their clocks.
const clockMark = "trace_event_clock_sync"

// marker returns the text that a process wrote, if that is what the event is.
func (l *line) marker() (text []byte, ok bool) {
	event := string(l.event)
	ok = event == "tracing_mark_write" || event == "0" || event == "print"
	return bytes.TrimPrefix(l.details, []byte("tracing_mark_write: ")), ok
}
