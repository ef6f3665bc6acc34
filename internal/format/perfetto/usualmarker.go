package perfetto

import (
	"encoding/binary"

	"github.com/capture/capture/internal/model/trace"
)

// lastMarker is the bytes of the last usual marker that say whose it is. A thread writes many in a row.
type lastMarker struct {
	// tidField has the event's field for the tid, and pidText the marker's digits. Each is a word with its mask.
	tidField, tidMask, pidText, pidMask uint64
	tidLength, pidLength                int
	tid, pid                            int32
}

func (m *lastMarker) readTID(field uint64) bool {
	tid, n := wordVarint(field >> 8)
	if field&0xff != ftracePID<<3|varintType || n > 4 {
		return false
	}
	m.tid, m.tidLength, m.tidMask = int32(tid), 1+n, 1<<(8+8*n)-1
	m.tidField = field & m.tidMask
	return true
}

func (m *lastMarker) readPID(digits uint64) bool {
	pid, n := int32(0), 0
	for ; n < 7 && byte(digits>>(8*n))-'0' <= 9; n++ {
		pid = pid*10 + int32(byte(digits>>(8*n))-'0')
	}
	m.pid, m.pidLength, m.pidMask = pid, n, 1<<(8*n)-1
	m.pidText = digits & m.pidMask
	return n > 0
}

// decodeUsualMarker appends an FtraceEvent that is a B or an E, laid out as traced_probes and atrace
// write them, and reports false for any other. These are half of a trace's events. It reads whole words,
// and so past the event's end, where the block has more.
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
	if field := word(i); (field&last.tidMask != last.tidField || last.tidMask == 0) && !last.readTID(field) {
		return false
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
	if digits := word(i); (digits&last.pidMask != last.pidText || last.pidMask == 0) && !last.readPID(digits) {
		return false
	}
	i += last.pidLength
	name, end := trace.NoString, len(data)-1
	switch {
	case letter == 'E' && i == end:
	case letter == 'B' && i+1 < end && data[i] == '|' && data[end-1] > '\n':
		name = d.label(data[i+1 : end])
	default:
		return false
	}
	if d.condenser.isOn {
		d.addToRun(trace.Nanos(ts), last.tid, last.pid, name)
		return true
	}
	d.block.events = append(d.block.events, event{})
	e := &d.block.events[len(d.block.events)-1]
	e.ts, e.tid, e.name, e.arg, e.aux, e.kind, e.flag = trace.Nanos(ts), last.tid, name, last.pid, 1, marker, letter
	return true
}
