package farm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/format/perfetto"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/presets"
	"github.com/capture/capture/recorder"
	"github.com/capture/capture/verdict"
)

// forkTime lets the app make the copy of itself that it dumps, which later steps then cannot change.
const forkTime = time.Second

// dumpsTwice reports whether the heap is dumped after the swipes or the command too. A session dumps only
// as it starts or on a timer, so that takes a session of its own.
func (s *series) dumpsTwice() bool {
	return (s.plan.Command != nil || s.plan.Swipes > 0) && slices.Contains(s.current.Session.Sources, datasource.HeapDump)
}

// collectWithSecondDump is collect, with another dump added to the trace. Whatever becomes of that
// dump, the trace is saved.
func (s *series) collectWithSecondDump(session *recorder.Session) {
	var second *recorder.Session
	var dumpErr error
	s.collectBy(session, func() { second, dumpErr = s.dumpAgain(session.Info()) }, func(ctx context.Context, path string) (*recorder.Result, error) {
		result, err := session.Collect(ctx, path)
		if err == nil && dumpErr == nil {
			dumpErr = addDump(ctx, second, result)
		}
		if err == nil && dumpErr != nil && result.Verdict.Status != verdict.Bad {
			result.Verdict.Status = verdict.Incomplete
			result.Verdict.Problems = append(result.Verdict.Problems, verdict.Problem{
				ID: unfinishedDump, Message: safetext.Line("The trace lacks the second Java heap dump: " + dumpErr.Error()),
			})
		}
		return result, err
	})
	if second != nil {
		second.Close()
	}
}

const unfinishedDump = "heap_dump_unfinished"

func (s *series) dumpAgain(first recorder.Info) (*recorder.Session, error) {
	const android11 = 30 // whose stop does not wait for a dump
	request := presets.Request{Presets: []string{"heap-dump"}, Apps: s.plan.Config.Apps(), Duration: forkTime}
	if first.APILevel == android11 {
		request.Duration = 20 * time.Second
	}
	cfg, err := presets.Build(request)
	if err != nil {
		return nil, err
	}
	options := s.recorderOptions()
	options.ID = "dump-" + first.ID
	second, err := recorder.Prepare(s.ctx, s.target.Device, cfg, options)
	if err == nil {
		err = second.Start(s.ctx)
	}
	if err == nil {
		second.Wait(s.ctx)
		err = second.Stop(s.ctx)
	}
	return second, err
}

func addDump(ctx context.Context, second *recorder.Session, into *recorder.Result) error {
	unused := into.Path + "." + strings.ToLower(rand.Text()[:6])
	dump, err := second.Collect(ctx, unused)
	if err != nil {
		return err
	}
	for _, problem := range dump.Verdict.Problems {
		if problem.ID == unfinishedDump || strings.HasPrefix(problem.Message, datasource.HeapDump) || dump.Verdict.Status == verdict.Bad {
			return errors.Join(errors.New(problem.Message), os.Remove(dump.Path))
		}
	}
	if err := atomicfile.Write(into.Path, func(w io.Writer) error { return joinDump(w, into.Path, dump.Path) }); err != nil {
		return fmt.Errorf("%w; it is in %s", err, dump.Path)
	}
	into.Bytes, into.SHA256, err = results.Digest(into.Path)
	return errors.Join(err, os.Remove(dump.Path))
}

func joinDump(w io.Writer, tracePath, dumpPath string) error {
	trace, err := os.Open(tracePath)
	if err != nil {
		return err
	}
	defer trace.Close()
	dump, err := os.ReadFile(dumpPath) // it is no larger than its buffer
	if err == nil {
		_, err = io.Copy(w, trace)
	}
	return cmp.Or(err, perfetto.CopyHeapDumps(w, dump))
}
