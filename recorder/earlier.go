package recorder

import (
	"context"
	"os"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/diagnose/judge"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/verdict"
)

// place moves a judged trace to its path. A bad one must not cost the user a good one, so that is moved
// aside first, and its new path returned.
func (s *Session) place(ctx context.Context, pulled *atomicfile.File, judged Trace) (aside string, err error) {
	if judged.Verdict.Status != verdict.Bad || !isWorthKeeping(ctx, judged.Path) {
		return "", outputError(pulled.Commit())
	}
	if aside, err = pulled.CommitKeeping(); aside != "" {
		s.warnf("the new trace is bad, so the earlier %s is kept as %s", judged.Path, aside)
	}
	return aside, outputError(err)
}

// isWorthKeeping is false only for a file that is known to hold nothing of use.
func isWorthKeeping(ctx context.Context, path string) bool {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return false
	}
	earlier, err := ingest.Survey(ctx, path)
	return err != nil || judge.Trace(earlier, judge.Request{}).Status != verdict.Bad
}
