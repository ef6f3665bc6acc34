package systrace

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

func appendInt(message []byte, number protowire.Number, value int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, number, protowire.VarintType), uint64(value))
}

func appendBytes(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

// writer turns lines into packets.
type writer struct {
	out     io.Writer
	err     error
	layouts map[string]layout

	// These wait for the next flush: each CPU's events, the symbols in them, and what is new of the threads.
	bundles        map[int64][]byte
	interned, tree []byte
	waiting        int
	now            int64

	symbols map[string]int64
	pids    map[int64]int64
	// nameless has the threads that were listed before a line gave their name.
	nameless map[int64]bool
	// columns are those of the list of processes that is being read.
	columns            []string
	inHTML, isPastData bool
	event, payload     []byte

	events, unread               int64
	lost                         uint64
	isCut, hasBegun, isCorrected bool
	endsHavePIDs                 bool
	// isAtHeader says that no event has followed the latest header. lastTS is the time of the last event.
	sessions   int
	isAtHeader bool
	lastTS     int64
}

func newWriter(out io.Writer) *writer {
	return &writer{
		out: out, layouts: layouts(), bundles: map[int64][]byte{},
		symbols: map[string]int64{}, pids: map[int64]int64{}, nameless: map[int64]bool{},
	}
}

func (w *writer) readLine(text []byte) {
	text = bytes.TrimSuffix(text, []byte(`\n\`)) // the oldest HTML has the lines in a string
	if end := bytes.Index(text, []byte("</script>")); w.inHTML && end >= 0 {
		text, w.columns, w.isPastData = text[:end], nil, true
	}
	var l line
	var kept, written uint64
	switch trimmed := string(bytes.TrimSpace(text[:min(len(text), 100)])); {
	case l.parse(text):
		w.columns, w.isPastData = nil, false
		w.addEvent(&l)
	case trimmed == "":
	case trimmed[0] == '<':
		w.inHTML = true
	case strings.HasPrefix(trimmed, "USER "):
		w.columns = strings.Fields(string(text))
	case w.columns != nil:
		w.readListed(strings.Fields(string(text)))
	case strings.HasPrefix(trimmed, "CPU:"):
		_, _ = fmt.Sscanf(trimmed, "CPU:%d [LOST %d", &kept, &written)
		w.lost += max(written, 1)
	case strings.HasPrefix(trimmed, kernelHeader):
		w.isAtHeader = true
	case trimmed[0] == '#':
		if n, _ := fmt.Sscanf(trimmed, "# entries-in-buffer/entries-written: %d/%d", &kept, &written); n == 2 && written > kept {
			w.lost += written - kept
		}
	case w.events > 0 && !w.isPastData && !w.inHTML && trimmed != atraceHeader:
		w.unread++
	}
}

// readListed reads a row of ps: USER PID PPID … NAME COMM for a process, or USER PID TID CMD for a thread.
func (w *writer) readListed(row []string) {
	column := func(name string) []string {
		if i := slices.Index(w.columns, name); i >= 0 && i < len(row) {
			return row[i:]
		}
		return []string{""}
	}
	pid, _ := number([]byte(column("PID")[0]))
	if tid, ok := number([]byte(column("TID")[0])); ok {
		w.listThread(tid, pid, []byte(strings.Join(column("CMD"), " ")))
	} else if parent, ok := number([]byte(column("PPID")[0])); ok {
		name := column("NAME")[0]
		if len(name) == 1 { // older releases have no heading for the state
			name = row[len(row)-1]
		}
		w.tree = appendBytes(w.tree, 1, appendBytes(appendInt(appendInt(nil, 1, pid), 2, parent), 3, []byte(strings.Trim(name, "[]"))))
	}
}

func (w *writer) listThread(tid, pid int64, name []byte) {
	w.pids[tid], w.tree = pid, appendBytes(w.tree, 2, appendInt(appendBytes(appendInt(nil, 1, tid), 2, name), 3, pid))
}

// longestPause is the most time between two dumps of one recording.
const longestPause = 10e9

// noteTime counts the recordings. One that was dumped in parts has a header on each, but goes on in time.
func (w *writer) noteTime(ts int64) {
	goesOn := ts >= w.lastTS && ts-w.lastTS <= longestPause
	if w.sessions == 0 || w.isAtHeader && !goesOn {
		w.sessions++
	}
	w.lastTS, w.isAtHeader = ts, false
}

// noteThread lists an event's thread, unless the line says nothing new of it.
func (w *writer) noteThread(l *line) {
	name := bytes.TrimPrefix(l.task, []byte("<...>")) // the kernel had forgotten it
	isKnown := w.pids[l.tid] == l.pid && (len(name) == 0 || !w.nameless[l.tid])
	if l.pid == 0 || l.tid == 0 || isKnown {
		return
	}
	w.listThread(l.tid, l.pid, name)
	if len(name) == 0 {
		w.nameless[l.tid] = true
	} else {
		delete(w.nameless, l.tid)
	}
}

func (w *writer) symbol(name []byte) int64 {
	const kernelSymbols = 26
	id, ok := w.symbols[string(name)]
	if !ok {
		id = int64(len(w.symbols) + 1)
		w.symbols[string(name)], w.interned = id, appendBytes(w.interned, kernelSymbols, appendBytes(appendInt(nil, 1, id), 2, name))
	}
	return id
}

func (w *writer) addEvent(l *line) {
	const mostCPUs, flushBytes = 1024, 256 << 10
	if l.cpu >= mostCPUs {
		w.unread++
		return
	}
	text, isMarker := l.marker()
	// The tools that write a page add marks that are not on the device's clock. The oldest put one at time 0.
	isOffClock := l.ts == 0 || l.ts < w.lastTS-longestPause
	if isMarker && isOffClock && bytes.HasPrefix(text, []byte(clockMark)) {
		return
	}
	w.noteTime(l.ts)
	layout, ok := w.layouts[string(l.event)]
	switch {
	case isMarker:
		w.endsHavePIDs = w.endsHavePIDs || bytes.HasPrefix(text, []byte("E|"))
		if layout.number, w.payload = printEvent, appendBytes(w.payload[:0], 2, text); l.pid == 0 && bytes.HasPrefix(text, []byte("B|")) {
			pid, _, _ := bytes.Cut(text[2:], []byte("|"))
			l.pid, _ = number(pid)
		}
	case ok:
		w.payload = w.appendFields(w.payload[:0], layout, l.details)
	}
	w.noteThread(l)
	if w.events++; w.waiting == 0 {
		w.now = l.ts
	}
	if layout.number == 0 { // it does not count towards the trace's bounds
		return
	}
	w.event = appendBytes(appendInt(appendInt(w.event[:0], 1, l.ts), 2, l.tid), layout.number, w.payload)
	w.bundles[l.cpu] = appendBytes(w.bundles[l.cpu], 2, w.event)
	if w.waiting += len(w.event); w.waiting > flushBytes {
		w.flush()
	}
}

func (w *writer) flush() {
	const bundle, tree, timestamp, sequence, interned, flags, stateCleared = 1, 2, 8, 10, 12, 13, 1
	var packets []byte
	add := func(packet []byte) { packets = appendBytes(packets, 1, appendInt(packet, sequence, 2)) }
	if w.events == 0 {
		return
	}
	if !w.hasBegun {
		add(appendInt(nil, flags, stateCleared))
		w.hasBegun = true
	}
	add(appendBytes(appendBytes(appendInt(nil, timestamp, w.now), tree, w.tree), interned, w.interned))
	for _, cpu := range slices.Sorted(maps.Keys(w.bundles)) {
		add(appendBytes(nil, bundle, append(appendInt(nil, 1, cpu), w.bundles[cpu]...)))
	}
	clear(w.bundles)
	if w.tree, w.interned, w.waiting = nil, nil, 0; w.err == nil {
		_, w.err = w.out.Write(packets)
	}
}
