package perfetto

import (
	"bytes"
	"math"

	"github.com/capture/capture/internal/format/container"
)

// printedText returns what a thread wrote to the trace marker, such as "B|1234|inflate".
func printedText(payload []byte) []byte {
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
	return text
}

func (d *decoder) decodePrint(e *event, text []byte) {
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
