package query

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/topics/sqlmetrics"
	"github.com/capture/capture/internal/explore/query/output"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
)

// Batch runs SQL on traces, one after another.
type Batch struct {
	Script *Script
	Paths  []string
	// NamesTraces adds a first column with each row's trace.
	NamesTraces bool
	// Apps are those whose findings the SQL sees. Without any, each trace names its own.
	Apps []string
	// Timeout is for each trace, unless it is 0.
	Timeout time.Duration
	// Processor is the path of trace_processor, or empty for the embedded engine.
	Processor string
}

// Run prints the rows, and closes out.
func (b Batch) Run(ctx context.Context, con *console.Console, out *output.Writer) error {
	showsEachQuery := !b.NamesTraces && out.TakesEachResult() && b.Processor == ""
	if b.Script.Queries() > 1 && !showsEachQuery {
		con.Warnf("the SQL has %d queries, and only the last one's rows are shown", b.Script.Queries())
	}
	var failures []error
	for _, path := range b.Paths {
		if b.NamesTraces {
			out.Trace = path
		}
		err := b.runOn(ctx, con, path, out)
		if b.Timeout > 0 && errors.Is(err, context.DeadlineExceeded) {
			const tooSlow = "%s: no answer within the --timeout of %v; any rows above are only the first"
			err = fmt.Errorf(tooSlow, path, b.Timeout)
		}
		// One unreadable file among many should not cost the others' rows.
		if _, isUnreadable := errors.AsType[*ingest.InputError](err); isUnreadable {
			failures = append(failures, exit.With(exit.Usage, err))
		} else if err != nil {
			err = exit.UsageIf[*ProcessorError](err)
			failures = append(failures, exit.UsageIf[*Error](err))
			break
		}
	}
	err := errors.Join(append(failures, out.Close())...)
	if err == nil && !out.Started() {
		con.Warnf("no statement asked for rows; end the SQL with a SELECT")
	}
	return err
}

func (b Batch) runOn(ctx context.Context, con *console.Console, path string, out Sink) error {
	if b.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, b.Timeout)
		defer cancel()
	}
	if b.Processor != "" {
		ctx, stop := con.UntilSignal(ctx) // there are temporary files to remove
		defer stop()
		return b.Script.RunProcessor(ctx, b.Processor, path, out)
	}
	t, err := ingest.Load(ctx, path, b.Script.Options())
	if err != nil {
		return err
	}
	if t.Format.IsDump() {
		con.Warnf("%s is a %s, which fills only capture_finding", path, t.Format)
	}
	if t.CutOff || t.Loss.InvalidAt > 0 {
		con.Warnf("%s is cut off; the tables hold what comes before the cut", path)
	}
	if warning := b.Script.warning(t); warning != "" {
		con.Warnf("%s %s", path, warning)
	}
	return b.Script.Run(ctx, Source{t, analysis.Options{Path: path, Apps: b.Apps}}, out)
}

// ReadFile reads the SQL in a file.
func ReadFile(path string) (*Script, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(path, f)
}

// ReadMetric reads NAME=FILE, whose SQL returns one number, as a question for a report.
func ReadMetric(ctx context.Context, con *console.Console, text string) (q analysis.Question, err error) {
	name, path, _ := strings.Cut(text, "=")
	name = strings.TrimPrefix(strings.TrimSpace(name), sqlmetrics.Prefix)
	if !regexp.MustCompile(`^[\pL\d_.-]+$`).MatchString(name) || path == "" {
		return q, errors.New("give NAME=FILE, such as inflate_ms=inflate.sql, " +
			"with only letters, digits, _, - and . in NAME")
	}
	script, err := ReadFile(path)
	if err != nil {
		return q, err
	}
	var warned sync.Map // many runs of one test all lack the same
	ask := func(ctx context.Context, t *trace.Trace, o analysis.Options) (float64, error) {
		if warning := script.warning(t); warning != "" {
			if _, isRepeat := warned.LoadOrStore(warning, true); !isRepeat {
				con.Warnf("%s%s: %s %s", sqlmetrics.Prefix, name, o.Path, warning)
			}
		}
		return script.Number(ctx, t, o)
	}
	return analysis.Question{Name: name, Tables: script.Options().Tables, Ask: ask}, script.CheckNumber(ctx)
}
