package recorder

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/link"
	"github.com/capture/capture/internal/trace"
	"github.com/capture/capture/internal/verdict"
)

// Verdict says whether a trace is whole and holds what was asked for. Its Fails method sums it up,
// and its Problems give each loss or absence with a remedy.
type Verdict = verdict.Verdict

// Trace is a trace on the host.
type Trace struct {
	// Path is empty if the trace was empty and a file was there already, which is then kept.
	Path    string
	Bytes   int64
	SHA256  string
	Verdict Verdict
}

// Result is what a capture yielded.
type Result struct {
	Trace
	// Snapshots are the further traces that triggers wrote. They are saved beside the first.
	Snapshots []Trace
}

// deviceFile is a trace on the device.
type deviceFile struct {
	path string
	size int64
}

// Collect stops the capture if need be, saves and judges its traces, and only then deletes them from
// the device. A bad trace is no error: see its Verdict. On an error, a file at path is left as it
// was, unless a later snapshot is what failed.
func (s *Session) Collect(ctx context.Context, path string) (*Result, error) {
	if err := s.Stop(ctx); err != nil {
		return nil, err
	}
	files, err := s.listFiles(ctx)
	if err != nil {
		return nil, leftOnDevice(err)
	}
	if len(files) == 0 {
		return s.collectNothing(ctx, path)
	}
	var traces []Trace
	for i, file := range files {
		destination := path
		if i > 0 {
			destination = freeSibling(path, i)
		}
		saved, err := s.save(ctx, file, destination)
		if err != nil {
			return nil, leftOnDevice(err)
		}
		traces = append(traces, saved)
	}
	s.removeSaved(ctx)
	return &Result{Trace: traces[0], Snapshots: traces[1:]}, nil
}

// removeSaved deletes the device's copy. The trace is safe, so a failure is only worth a warning.
func (s *Session) removeSaved(ctx context.Context) {
	s.link.Patience = min(s.link.Patience, link.ShortPatience)
	if err := s.remove(ctx); err != nil {
		s.warnf("the trace is saved, but its copy may still be on the device; `capture stop --id %s --discard` deletes it", s.record.ID)
	}
}

// findTraces sets the shell's arguments to the capture's traces: its own, the snapshots of triggers
// in order, and snapshots that were asked for but not saved. The shell may not be able to list
// perfetto's folder, so there is no glob.
const findTraces = `set -- $T; n=0
while [ -e $T.$n ] || [ -e $T.$((n+1)) ]; do set -- "$@" $T.$n; n=$((n+1)); done
[ -e $B.clones ] && while read -r f; do set -- "$@" $T.$f; done <$B.clones
`

// listFiles returns the traces that hold anything.
func (s *Session) listFiles(ctx context.Context) ([]deviceFile, error) {
	output, err := s.link.Run(ctx, findTraces+`for f in "$@"; do [ -s $f ] && echo $f; done`)
	if err != nil {
		return nil, err
	}
	var files []deviceFile
	for _, path := range slices.Compact(strings.Fields(output.Text)) {
		file := deviceFile{path: path}
		err := s.link.Retry(ctx, func() (progressed bool, err error) {
			file.size, err = s.link.Device.Size(ctx, path)
			return false, err
		})
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// save pulls a file and judges it.
func (s *Session) save(ctx context.Context, file deviceFile, path string) (Trace, error) {
	digest, err := s.pull(ctx, file, path)
	if err != nil {
		return Trace{}, err
	}
	saved := Trace{Path: path, Bytes: file.size, SHA256: digest}
	survey, err := trace.Survey(ctx, path)
	if ctx.Err() != nil {
		return Trace{}, ctx.Err()
	}
	if err != nil {
		saved.Verdict = Verdict{Status: verdict.Bad, Problems: []verdict.Problem{{ID: "unreadable", Message: "The trace cannot be read: " + err.Error()}}}
		return saved, nil
	}
	request := s.record.request()
	if file.path == s.record.tracePath() { // a snapshot ends where it was taken
		request.Interrupted = s.interruption(&survey.Contents)
	}
	if saved.Verdict = verdict.Judge(survey, request); saved.Verdict.Status != verdict.Good {
		request.DeviceLog = s.deviceLog(ctx)
		saved.Verdict = verdict.Judge(survey, request)
	}
	return saved, nil
}

// collectNothing ends a capture that wrote no byte. Only an unfired trigger makes that a result.
func (s *Session) collectNothing(ctx context.Context, path string) (*Result, error) {
	request := s.record.request()
	request.DeviceLog = s.deviceLog(ctx)
	var why string
	switch st := s.status; {
	case st.state == StatePrepared:
		why = "the capture was never started"
	case st.state == stateGone:
		why = "another command collected it, or the device lost its files"
	case st.rebooted:
		why = "the device rebooted before any of it was written; without --ring, it is written every few seconds"
	case !s.record.Triggers:
		why = "perfetto ended without writing it"
		if request.DeviceLog != "" {
			why += "; its log says:\n" + request.DeviceLog
		}
	}
	if why != "" {
		return nil, s.giveUp(ctx, fmt.Errorf("%w: %s", ErrNoTrace, why))
	}
	result := &Result{Trace: Trace{SHA256: emptyDigest, Verdict: verdict.JudgeEmpty(request, true)}}
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o666); err == nil && file.Close() == nil {
		result.Path = path
	}
	s.removeSaved(ctx)
	return result, nil
}

// freeSibling returns a name like trace.2.pb that no file has.
func freeSibling(path string, index int) string {
	extension := filepath.Ext(path)
	for number := index + 1; ; number++ {
		sibling := fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, extension), number, extension)
		if _, err := os.Lstat(sibling); err != nil {
			return sibling
		}
	}
}
