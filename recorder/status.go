package recorder

import (
	_ "embed"
	"fmt"
	"strings"
	"time"
)

//go:embed device.sh
var deviceFunctions string

// claim marks the capture as attended for as long as this shell lives, and release undoes that.
const (
	claim   = "[ -e $B.json ] && { store $$ $B.owner 2>/dev/null; [ -e $B.json ] || rm -f $B.owner; }\n"
	release = `alive $B.owner && [ $pid = $$ ] && true >$B.owner`
)

// compact drops comments and indentation, since a shell's setup has a limit.
func compact(script string) string {
	var b strings.Builder
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			b.WriteString(line + "\n")
		}
	}
	return b.String()
}

// status is the answer of device.sh's status function.
type status struct {
	state               State
	rebooted, signalled bool
	adbdRestarted       bool
	// flushFailed is known only for a detached session that we stopped.
	flushFailed bool
	// age is the time since the start, or zero if that is unknown.
	age time.Duration
}

func parseStatus(line string) (status, error) {
	var (
		st                                          status
		rebooted, signalled, restarted, flushFailed string
		began, now                                  float64
	)
	_, err := fmt.Sscan(line, &st.state, &rebooted, &signalled, &restarted, &flushFailed, &began, &now)
	if err != nil {
		return status{}, fmt.Errorf("cannot read the capture's state from the device's answer %.200q", line)
	}
	st.rebooted, st.signalled = rebooted == "yes", signalled == "yes"
	st.adbdRestarted, st.flushFailed = restarted == "yes", flushFailed == "yes"
	if st.state == StateRecording && st.signalled {
		st.state = StateStopping
	}
	if began > 0 && !st.rebooted {
		st.age = time.Duration((now - began) * float64(time.Second))
	}
	return st, nil
}

func (st status) running() bool {
	return st.state == StateStarting || st.state == StateRecording || st.state == StateStopping
}
