package recorder

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/verdict"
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
	// Earlier is the new path of the file that was at Path, if a bad trace would have replaced a better one.
	Earlier string
}

// deviceFile is a trace on the device.
type deviceFile struct {
	path string
	size int64
}

// Collect stops the capture if need be, saves and judges its traces, and only then deletes them from
// the device. A bad trace is no error: see its Verdict, and Result.Earlier. On an error, a file at path is
// left as it was, unless a later snapshot is what failed.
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
	result, err := s.save(ctx, files[0], path)
	if err != nil {
		return nil, leftOnDevice(err)
	}
	for i, file := range files[1:] {
		snapshot, err := s.save(ctx, file, freeSibling(path, i+1))
		if err != nil {
			return nil, leftOnDevice(err)
		}
		result.Snapshots = append(result.Snapshots, snapshot.Trace)
	}
	s.removeSaved(ctx)
	return result, nil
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
	script := `for f in "$@"; do [ -s $f ] && echo $f; done`
	if s.record.mayNotDelete() { // what another collector has emptied is no trace
		script = `[ -e $B.json ] && [ ! -e $B.saved ] && ` + script
	}
	output, err := s.link.Run(ctx, findTraces+script)
	if err != nil {
		return nil, err
	}
	var files []deviceFile
	for _, path := range slices.Compact(strings.Fields(output.Text)) {
		file := deviceFile{path: path}
		err := s.link.Retry(ctx, func(ctx context.Context) (progressed bool, err error) {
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

// save pulls a file and judges it. Only then does it take the place of what is at destination.
func (s *Session) save(ctx context.Context, file deviceFile, destination string) (*Result, error) {
	partial, err := atomicfile.Resume(destination, strings.TrimPrefix(path.Base(file.path), "capture-"))
	if err != nil {
		return nil, outputError(err)
	}
	defer partial.Discard()
	digest, reading, err := s.pull(ctx, file, partial)
	if err != nil {
		return nil, err
	}
	saved := &Result{Trace: Trace{Path: destination, Bytes: file.size, SHA256: digest}}
	switch survey, unreadable := reading.Trace(ctx, partial.Name()); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case unreadable != nil:
		if saved.Verdict, err = s.judgeUnreadable(ctx, file, partial, unreadable); err != nil {
			return nil, err
		}
	default:
		saved.Verdict = s.judge(ctx, file, survey)
	}
	saved.Earlier, err = s.place(ctx, partial, saved.Trace)
	return saved, err
}

func (s *Session) judge(ctx context.Context, file deviceFile, survey *trace.Trace) Verdict {
	request := s.record.request()
	var log string
	readLog := sync.OnceFunc(func() { log = s.deviceLog(ctx) })
	if file.path == s.record.tracePath() { // a snapshot ends where it was taken
		request.Interrupted = s.interruption(ctx, survey)
		// A streamed trace's statistics are older than its last flush.
		if request.FinalFlushFailed = s.status.flushFailed && s.status.signalled; s.mayLogFailedFlush() {
			readLog()
			request.FinalFlushFailed = s.logShowsFailedFlush(ctx, log)
		}
	}
	if judged := judge.Trace(survey, request); judged.Status == verdict.Good {
		return judged
	}
	readLog()
	request.DeviceLog = log
	return judge.Trace(survey, request)
}

// judgeUnreadable returns an error unless the device's own copy is as unreadable as the pulled one.
func (s *Session) judgeUnreadable(
	ctx context.Context, file deviceFile, copied io.ReaderAt, cause error,
) (Verdict, error) {
	if input, ok := errors.AsType[*ingest.InputError](cause); ok {
		cause = input.Err // the temporary file's name would only puzzle
	}
	if _, isHosts := errors.AsType[syscall.Errno](cause); isHosts {
		return Verdict{}, fmt.Errorf("%w: it was written, but cannot be read back: %w", ErrOutput, cause)
	}
	digest := sha256.New()
	if _, err := io.Copy(digest, io.NewSectionReader(copied, 0, file.size+1)); err != nil {
		return Verdict{}, outputError(err)
	}
	same, err := s.matchesDevice(ctx, file, copied, hex.EncodeToString(digest.Sum(nil)))
	if err == nil && !same {
		err = fmt.Errorf("%w: what was written is not what the device recorded", ErrOutput)
	}
	problem := verdict.Problem{ID: "unreadable", Message: "The trace cannot be read: " + cause.Error()}
	return Verdict{Status: verdict.Bad, Problems: []verdict.Problem{problem}}, err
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
	case st.adbdRestarted && !st.signalled && !s.record.detached():
		why = s.killedWithADB()
	case !s.record.Triggers && s.isFull(ctx):
		return nil, s.giveUp(ctx, fmt.Errorf("%w: %w, so none of it could be written; delete some files", ErrNoTrace, ErrNoSpace))
	case !s.record.Triggers:
		why = "perfetto ended without writing it"
		if s.record.detached() && !st.signalled {
			why = "traced no longer has the session, so it has crashed or been restarted"
		}
		if request.DeviceLog != "" {
			why += "; its log says:\n" + request.DeviceLog
		}
	}
	if why != "" {
		return nil, s.giveUp(ctx, fmt.Errorf("%w: %s", ErrNoTrace, why))
	}
	result := &Result{Trace: Trace{SHA256: emptyDigest, Verdict: judge.Empty(request, true)}}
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
