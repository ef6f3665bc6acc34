package systrace

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"
)

// readLast takes what follows the last line feed. An event there may be only the start of one.
func (w *writer) readLast(text []byte, isBroken bool) {
	text = bytes.TrimSpace(text)
	var l line
	endsScript := w.inHTML && bytes.Contains(text, []byte("</script>"))
	if endsScript || !isBroken && l.parse(text) && w.isWhole(&l) {
		w.readLine(text)
		text = nil
	}
	w.isCut = isBroken || !w.isPastData && (len(text) > 0 || w.inHTML)
}

// wholeEnding matches the last values to which no character could be added: a priority is under 140,
// a target CPU has three digits, a clock's mark has six decimals, and no number starts with 0.
var wholeEnding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(next_prio=(1\d\d|1[4-9]|[2-9]\d|0)|target_cpu=\d{3}|cpu_id=[02-9]|` +
		`parent_ts=\d+\.\d{6}|realtime_ts=\d{13}|\] (begin|end))$`)
})

// isWhole reports whether a line shows by its text alone that none of it is missing. One that ends in
// a name or a counter's value never does.
func (w *writer) isWhole(l *line) bool {
	mark, isMarker := l.marker()
	if !isMarker || bytes.HasPrefix(mark, []byte(clockMark)) {
		return wholeEnding().Match(l.details)
	}
	if string(mark) == "E" { // all that older releases write
		return !w.endsHavePIDs
	}
	pid, isEnd := bytes.CutPrefix(mark, []byte("E|"))
	return isEnd && string(bytes.TrimSuffix(pid, []byte("|"))) == strconv.FormatInt(max(l.pid, w.pids[l.tid]), 10)
}
