package recorder

import (
	"context"
	"strings"
	"time"

	"github.com/capture/capture/internal/record/device/link"
)

// stateFiles lists the record last, so that List finds whatever a cut removal leaves.
const stateFiles = `$B.[!j]* $B.json.* $B.json`

// sweepScript takes what a cancelled script, still running in an earlier shell, has written meanwhile.
const sweepScript = `; for f in $B.*; do [ -e $f ] && rm -f $f; done; `

// Android 9 does not let the shell delete a trace, nor does 10 without an update that many phones
// never got (Perfetto issues 22 and 182). An empty capture of 1 ms can still take its place.
const (
	emptyCapture = `print -n '\x0a\x02\x08\x04\x18\x01' | perfetto -c - -o`
	emptyScript  = `true >$B.saved; rm -f $traces; for f in $traces; do [ -s $f ] && ` + emptyCapture + ` $f; done; `
	// emptyTimeout allows for a perfetto that traced turns away, which hangs for 10 s on Android 10.
	emptyTimeout = time.Minute
)

// remove deletes the capture's files.
func (r *remote) remove(ctx context.Context) error {
	script, limit := `rm -f $traces `+stateFiles, time.Duration(0)
	mustEmpty := r.record.mayNotDelete() && r.status.state != StatePrepared
	if mustEmpty {
		script, limit = emptyScript+`rm -f `+stateFiles, emptyTimeout
	}
	output, err := r.link.RunFor(ctx, limit, "find_traces; "+script+sweepScript+`[ -e $T ] && echo kept`)
	if err != nil {
		return err
	}
	switch {
	case !strings.HasSuffix(output.Text, "kept\n"):
	case mustEmpty:
		r.warnf("this device does not let us delete a trace, so its copy was emptied instead")
	default:
		r.warnf("the device does not let us delete %s; with `adb root`, rm can", r.record.tracePath())
	}
	r.status.state = stateGone
	return nil
}

// removeSaved deletes the device's copy. The trace is safe, so a failure is only worth a warning.
func (r *remote) removeSaved(ctx context.Context) {
	r.link.MaxOutage = min(r.link.MaxOutage, link.BriefWait)
	if err := r.remove(ctx); err != nil {
		r.warnf("the trace is saved, but its copy may still be on the device; "+
			"`capture stop --id %s --discard` deletes it", r.record.ID)
	}
}
