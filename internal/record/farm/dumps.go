package farm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/capture/capture/internal/record/device/dropbox"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/until"
)

// The system writes an ANR's entry only once it has dumped the stacks of many processes.
const anrDumpTime, crashDumpTime = 30 * time.Second, 5 * time.Second

// failures lists the kinds that a run is known to hold.
func (o *Outcome) failures() (expected []dropbox.Kind) {
	var fired until.Kind
	if o.Until != nil && o.Until.Event != nil {
		fired = o.Until.Event.Kind
	}
	if fired == until.ANR || o.Metrics["lifecycle.anr_count"] > 0 {
		expected = append(expected, dropbox.ANR)
	}
	if fired == until.Crash || o.Metrics["lifecycle.crash_count"] > 0 {
		expected = append(expected, dropbox.Crash)
	}
	return expected
}

// fetchDumps saves the stacks of the app's ANRs and crashes beside the trace, which is safe whatever happens here.
func (w *worker) fetchDumps(expected []dropbox.Kind) {
	o := w.current
	apps := o.Session.Apps
	if len(apps) == 0 && o.Until != nil && o.Until.Event != nil {
		apps = []string{o.Until.Event.Process}
	}
	if len(apps) == 0 || o.Trace.Path == "" {
		return
	}
	ended, patience := o.StoppedAt, crashDumpTime
	if planned := o.StartedAt.Add(o.Session.Duration); o.Session.Duration > 0 && planned.Before(ended) {
		ended = planned
	}
	if slices.Contains(expected, dropbox.ANR) {
		patience = anrDumpTime
	}
	if w.takenDumps == nil {
		w.takenDumps = map[[sha256.Size]byte]bool{}
	}
	search := &dropbox.Search{Shell: w.shell, Taken: w.takenDumps, Apps: apps, From: o.StartedAt, To: ended.Add(patience)}
	for _, app := range o.Trace.Verdict.Apps {
		search.PIDs = append(search.PIDs, app.PIDs...)
	}
	if o.Until != nil && o.Until.Event != nil {
		search.PIDs = append(search.PIDs, o.Until.Event.PID)
	}
	dumps, missing, err := w.awaitDumps(search, expected)
	if err == nil && o.Device.APILevel >= 30 {
		var exits []dropbox.Dump
		exits, err = search.Exits(w.ctx)
		dumps = append(dumps, exits...)
	}
	for _, dump := range dumps {
		err = cmp.Or(err, o.saveDump(dump))
	}
	switch {
	case err != nil && len(expected) > 0:
		w.note("The app's stacks were not fetched: " + err.Error())
	case len(missing) > 0:
		w.note(fmt.Sprintf("The device has no dump of the %s. It may be late, or one of too many: Android 14 keeps 6 in 10 minutes.", missing[0]))
	}
}

// awaitDumps asks until it has one of each kind, the search's time is up, or the user will not wait.
func (w *worker) awaitDumps(search *dropbox.Search, expected []dropbox.Kind) (dumps []dropbox.Dump, missing []dropbox.Kind, err error) {
	waiting, cancel := w.analysisContext()
	defer cancel()
	waiting, cancel = context.WithDeadline(waiting, search.To)
	defer cancel()
	for {
		more, err := search.Next(w.ctx)
		dumps = append(dumps, more...)
		missing = slices.DeleteFunc(slices.Clone(expected), func(kind dropbox.Kind) bool {
			return slices.ContainsFunc(dumps, func(dump dropbox.Dump) bool { return dump.Kind == kind })
		})
		if err != nil || len(missing) == 0 || waiting.Err() != nil {
			return dumps, missing, err
		}
		w.tell(Update{Phase: AwaitingDump})
		_ = link.Sleep(waiting, time.Second) // after which it asks once more
	}
}

// saveDump names a file by the dump's time, so that one of an earlier trace at that path is told apart, and kept.
func (o *Outcome) saveDump(dump dropbox.Dump) error {
	stem := strings.TrimSuffix(o.Trace.Path, filepath.Ext(o.Trace.Path))
	stem = fmt.Sprintf("%s.%s-%s", stem, dump.Kind, dump.At.Format("20060102-150405"))
	for path, number := stem+".txt", 2; ; path, number = fmt.Sprintf("%s-%d.txt", stem, number), number+1 {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		_, err = file.WriteString(dump.Text)
		if err = cmp.Or(err, file.Close()); err != nil {
			return errors.Join(err, os.Remove(path))
		}
		o.Dumps = append(o.Dumps, results.Dump{Kind: dump.Kind, Path: path})
		return nil
	}
}

// addUnannouncedDumps fetches those that only the analysis has told of, and repeats it with them. Whatever goes
// wrong, the first report stands.
func (w *worker) addUnannouncedDumps(announced []dropbox.Kind) {
	o, had := w.current, len(w.current.Dumps)
	expected := slices.DeleteFunc(o.failures(), func(kind dropbox.Kind) bool { return slices.Contains(announced, kind) })
	if len(expected) > 0 || o.appDied && len(announced) == 0 { // a stock phone's trace shows a crash only as a death
		w.fetchDumps(expected)
	}
	if len(o.Dumps) == had || w.Topics == nil || o.Metrics == nil {
		return
	}
	ctx, cancel := w.analysisContext()
	defer cancel()
	if report, err := w.report(ctx, nil); err == nil {
		w.keep(report)
		w.checkBudgets(o)
	}
}
