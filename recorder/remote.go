package recorder

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

// remote is a capture as it stands on its device. Each step of a Session works on it.
type remote struct {
	link   *link.Link
	record *record
	progress
	// config is nil in a session that List found.
	config *config.Config
	status status
	// startedAt is on the host's clock.
	startedAt time.Time
}

// progress is Options.Progress.
type progress func(Event)

func (p progress) warnf(format string, args ...any) {
	p(Event{Kind: EventWarning, Message: fmt.Sprintf(format, args...)})
}

func (p progress) notef(format string, args ...any) {
	p(Event{Kind: EventNote, Message: fmt.Sprintf(format, args...)})
}

func newLink(device *adb.Device, o Options) *link.Link {
	return &link.Link{
		Device:    device,
		MaxOutage: min(link.BriefWait, o.ReconnectTimeout),
		Prelude:   link.ProcessFunctions + compact(deviceFunctions),
		Changed: func(lost error) {
			if lost == nil {
				o.Progress(Event{Kind: EventReconnected})
			} else {
				o.Progress(Event{Kind: EventDisconnected, Message: lost.Error()})
			}
		},
	}
}

// refresh asks for the capture's status.
func (r *remote) refresh(ctx context.Context) error {
	output, err := r.link.Run(ctx, "status")
	if err != nil {
		return err
	}
	return r.noteStatus(output.Text)
}

// noteStatus takes in the answer of a script that ends with status.
func (r *remote) noteStatus(answer string) error {
	answer = strings.TrimSpace(answer)
	st, err := parseStatus(answer[strings.LastIndexByte(answer, '\n')+1:])
	if err == nil {
		r.status = st
	}
	return err
}

// awaitLaunch waits for a start that an earlier shell is still carrying out.
func (r *remote) awaitLaunch(ctx context.Context) error {
	for began := time.Now(); r.status.state == StateStarting; {
		if time.Since(began) > launchTimeout {
			return fmt.Errorf("perfetto has been starting for over %v", launchTimeout)
		}
		if err := link.Sleep(ctx, startingPoll); err != nil {
			return err
		}
		if err := r.refresh(ctx); err != nil {
			return err
		}
	}
	return nil
}

// deviceFile is a trace on the device.
type deviceFile struct {
	path string
	size int64
}

// listFiles returns the traces that hold anything.
func (r *remote) listFiles(ctx context.Context) ([]deviceFile, error) {
	script := `for f in $traces; do [ -s $f ] && echo $f; done`
	if r.record.mayNotDelete() { // what another collector has emptied is no trace
		script = `[ -e $B.json ] && [ ! -e $B.saved ] && ` + script
	}
	output, err := r.link.Run(ctx, "find_traces; "+script)
	if err != nil {
		return nil, err
	}
	var files []deviceFile
	for _, path := range slices.Compact(strings.Fields(output.Text)) {
		file := deviceFile{path: path}
		err := r.link.Retry(ctx, func(ctx context.Context) (progressed bool, err error) {
			file.size, err = r.link.Device.Size(ctx, path)
			return false, err
		})
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (r *remote) isFull(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	free := probe.AskFreeBytes(ctx, r.link)
	return free >= 0 && free < minFreeBytes
}

const maxLogLines = 20

// deviceLog returns what Perfetto's programs have logged since the capture began, if that can be had.
func (r *remote) deviceLog(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	output, _ := r.link.Run(ctx, `since=; read -r code began since 2>/dev/null <$B.out; `+
		`logcat -d -s perfetto ${since:+-T $since} 2>/dev/null`)
	return lastLines(output.Text)
}

// lastLines keeps the end of a log, less logcat's dividers and perfetto's pid.
func lastLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		isPID, isDivider := strings.Trim(line, "0123456789") == "", strings.HasPrefix(line, "---------")
		if !isPID && !isDivider {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-maxLogLines):], "\n")
}
