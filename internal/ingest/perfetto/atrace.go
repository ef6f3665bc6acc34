package perfetto

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/capture/capture/internal/ingest/container"
	"github.com/capture/capture/internal/trace"
)

// lastMarker is the bytes of the last usual marker that say whose it is. A thread writes many in a row.
type lastMarker struct {
	// tidField has the event's field for the tid, and pidText the marker's digits. Each is a word with its mask.
	tidField, tidMask, pidText, pidMask uint64
	tidLength, pidLength                int
	tid, pid                            int32
}

// decodeUsualMarker appends an FtraceEvent that is a B or an E, laid out as traced_probes and atrace
// write them, and reports false for any other. These are half of a trace's events.
func (d *decoder) decodeUsualMarker(data []byte) bool {
	const longest, header = 128, 4 // the tags and lengths of the print event and of its text
	if cap(data) < longest+8 || d.tables&trace.RawTable != 0 {
		return false
	}
	b, last := (*[longest + 8]byte)(data[:longest+8]), &d.lastMarker
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(b[i&(longest-1):]) }
	ts, n := wordVarint(word(1))
	if uint64(b[0]) != ftraceTimestamp<<3|varintType || n > 8 {
		return false
	}
	i := 1 + n
	if field := word(i); field&last.tidMask != last.tidField || last.tidMask == 0 {
		tid, n := wordVarint(field >> 8)
		if field&0xff != ftracePID<<3|varintType || n > 4 {
			return false
		}
		last.tid, last.tidLength, last.tidMask = int32(tid), 1+n, 1<<(8+8*n)-1
		last.tidField = field & last.tidMask
	}
	i += last.tidLength
	start, rest := word(i), uint64(len(data)-i)
	letter := byte(start >> 32)
	const fixed = printEvent<<3 | bytesType | (printText<<3|bytesType)<<16 | '|'<<40
	if rest < header+4 || rest >= longest || start&0xff00ffffffff != fixed|(rest-2)<<8|(rest-header)<<24 ||
		letter != 'B' && letter != 'E' || data[len(data)-1] != '\n' {
		return false
	}
	i += header + len("B|")
	if digits := word(i); digits&last.pidMask != last.pidText || last.pidMask == 0 {
		pid, n := int32(0), 0
		for ; n < 7 && byte(digits>>(8*n))-'0' <= 9; n++ {
			pid = pid*10 + int32(byte(digits>>(8*n))-'0')
		}
		if n == 0 {
			return false
		}
		last.pid, last.pidLength, last.pidMask = pid, n, 1<<(8*n)-1
		last.pidText = digits & last.pidMask
	}
	i += last.pidLength
	name, end := trace.NoString, len(data)-1
	switch {
	case letter == 'E' && i == end:
	case letter == 'B' && i < end && data[i] == '|' && data[end-1] > '\n':
		name = d.label(data[i+1 : end])
	default:
		return false
	}
	d.block.events = append(d.block.events, event{})
	e := &d.block.events[len(d.block.events)-1]
	e.ts, e.tid, e.name, e.arg, e.aux, e.kind, e.flag = trace.Nanos(ts), last.tid, name, last.pid, 1, marker, letter
	return true
}

// decodePrint reads the text that a thread wrote to the trace marker, such as "B|1234|inflate".
func (d *decoder) decodePrint(e *event, payload []byte) {
	text := shortField(payload, 0, printText<<3|byte(bytesType))
	for i := 0; i < len(payload) && text == nil; {
		var tag, length uint64
		if tag, length, i = field(payload, i); tag == printText<<3|bytesType {
			text = tail(payload, length, i)
		}
	}
	for len(text) > 0 && (text[len(text)-1] == '\n' || text[len(text)-1] == 0) {
		text = text[:len(text)-1]
	}
	// Even text that means nothing ends the write call that it came in, so it stays a marker.
	e.kind, e.aux = marker, 1
	if len(text) > 0 && d.decodeMarker(e, text) {
		e.flag = text[0]
	}
}

func (d *decoder) decodeMarker(e *event, text []byte) (ok bool) {
	var rest []byte
	e.arg, rest, ok = markerPID(text)
	switch {
	case text[0] == 'E':
		return true
	case !ok:
		return false
	case text[0] == 'B':
		e.name = d.label(rest)
		return true
	}
	name, rest := cutBar(rest)
	if len(name) == 0 {
		return false
	}
	second, rest := cutBar(rest)
	switch text[0] {
	case 'I':
		e.name = d.label(name)
		return true
	case 'C', 'F':
		e.name = d.label(name)
		return d.extendWithNumber(e, second, nil)
	case 'S':
		e.name = d.name(name) // a survey looks for launches
		return d.extendWithNumber(e, second, nil)
	}
	return d.decodeTrackMarker(e, text[0], name, second, rest)
}

// markerPID returns a marker's second field and the text after it. The pid is 0 unless it is valid.
func markerPID(text []byte) (pid int32, rest []byte, ok bool) {
	const start, maxDigits = 2, 9
	i := start
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		pid = pid*10 + int32(text[i]-'0')
	}
	if i > start && i <= start+maxDigits && text[1] == '|' { // the usual form
		if i == len(text) {
			return pid, nil, true
		} else if text[i] == '|' {
			return pid, text[i+1:], true
		}
	}
	_, rest = cutBar(text)
	pidText, rest := cutBar(rest)
	if value, ok := parseDecimal(pidText); ok && value >= 0 && value <= math.MaxUint32 {
		return int32(value), rest, true
	}
	return 0, rest, false
}

// decodeTrackMarker reads the forms that name a track of the process.
func (d *decoder) decodeTrackMarker(e *event, letter byte, track, name, rest []byte) bool {
	cookie, _ := cutBar(rest)
	switch {
	case len(name) == 0:
		return false
	case letter == 'N':
		e.name = d.label(name)
		d.extend(valueExtension(e.ts, 0, d.label(track)))
		return true
	case letter == 'G':
		e.name = d.label(name)
		return d.extendWithNumber(e, cookie, track)
	case letter == 'H' && len(cookie) == 0: // the slice's name is optional
		return d.extendWithNumber(e, name, track)
	case letter == 'H':
		return d.extendWithNumber(e, cookie, track)
	}
	return false
}

func (d *decoder) extendWithNumber(e *event, number, track []byte) bool {
	value, ok := parseDecimal(number)
	if ok {
		d.extend(valueExtension(e.ts, value, d.label(track)))
	}
	return ok
}

// cutBar splits text at its first bar.
func cutBar(text []byte) (before, after []byte) {
	if i := bytes.IndexByte(text, '|'); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, nil
}

// parseDecimal reads a whole signed number without allocating. Like C's strtoll, it skips leading
// spaces, and saturates.
func parseDecimal(text []byte) (int64, bool) {
	negative := false
	if len(text) > 0 && text[0] < '0' {
		text = bytes.TrimLeft(text, " ")
		negative = container.HasPrefix(text, "-")
		if negative || container.HasPrefix(text, "+") {
			text = text[1:]
		}
	}
	var value uint64
	for _, c := range text {
		if c -= '0'; c > 9 {
			return 0, false
		}
		value = min(value, 1<<60)*10 + uint64(c)
	}
	if negative {
		return -int64(min(value, 1<<63)), len(text) > 0
	}
	return int64(min(value, math.MaxInt64)), len(text) > 0
}
