package query

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/capture/capture/internal/base/headroom"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/explore/query/tables"
	"github.com/capture/capture/internal/explore/query/vtab"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
)

// Source is a trace to run SQL on.
type Source struct {
	*trace.Trace
	// Analysis is for the diagnosis, which reads the file at its Path once more if the SQL asks for it.
	Analysis analysis.Options
}

// NeedsDiagnosis reports whether the script uses a table that only capture has.
func (s *Script) NeedsDiagnosis() bool {
	n := s.needs()
	return n.uses(tables.FindingTable) || n.uses(tables.PathFunction)
}

func (n *needs) uses(name string) bool { return n.names[name] && !n.own[name] }

// diagnose runs the topics only if their findings are wanted.
func (source Source) diagnose(ctx context.Context, n needs) (d *tables.Diagnosis, err error) {
	asked, run := source.Analysis, analysis.Topics{}
	if asked.Path == "" || !n.uses(tables.FindingTable) && !n.uses(tables.PathFunction) {
		return &tables.Diagnosis{}, nil
	}
	if info, err := os.Stat(asked.Path); err == nil && !info.Mode().IsRegular() {
		return nil, &ingest.InputError{Path: asked.Path, Err: analysis.ErrPipe}
	}
	if n.uses(tables.FindingTable) {
		run = topics.All()
	}
	o := analysis.Options{
		Apps: asked.Apps, Window: asked.Window, Mapping: asked.Mapping, Symbols: asked.Symbols, GCThreshold: asked.GCThreshold,
		IgnoredLeaks: asked.IgnoredLeaks,
		Needs:        topics.WithDeadlines().Needs(),
		Inspect:      func(s *analysis.Scope, r *analysis.Report) { d = tables.NewDiagnosis(source.Trace, s, r) },
	}
	before := headroom.Now()
	t, err := ingest.Load(ctx, asked.Path, run.LoadOptions(o))
	if err != nil {
		return nil, err
	}
	r, err := ingest.Work(ctx, asked.Path, before, func(ctx context.Context) (*analysis.Report, error) { return run.Analyze(ctx, t, o) })
	if err != nil {
		return nil, err
	}
	if len(run) > 0 && r.Verdict.Fails(false) { // having no findings would pass for an all-clear
		err = &ingest.InputError{Path: asked.Path, Err: fmt.Errorf("it is bad, so it has no findings: %s", r.Verdict.Problems[0].Message)}
	}
	return d, err
}

func (s *session) offerDiagnosis(d *tables.Diagnosis) error {
	f := tableFunction{name: tables.PathFunction, arguments: 3, call: func(arguments []sqlite3.Value) (rows vtab.Rows, err error) {
		if slices.ContainsFunc(arguments, func(v sqlite3.Value) bool { return v.Type() == sqlite3.NULL }) {
			return rows, nil
		}
		if slices.ContainsFunc(arguments, func(v sqlite3.Value) bool { return v.NumericType() == sqlite3.TEXT || v.NumericType() == sqlite3.BLOB }) {
			return rows, errors.New(tables.PathFunction + " takes three numbers: a utid, a ts and a dur")
		}
		err = analysis.Contain(func() { rows = d.Path(arguments[0].Int64(), arguments[1].Int64(), arguments[2].Int64()) })
		return rows, err
	}}
	for _, column := range d.PathColumns() {
		f.columns = append(f.columns, column.Name)
	}
	return errors.Join(vtab.Register(s.conn, d.Findings()), f.register(s.conn))
}

// diagnosisEntries describes those tables.
func diagnosisEntries() []entry {
	var d tables.Diagnosis
	return []entry{
		{name: tables.FindingTable, columns: d.Findings().Columns},
		{name: tables.PathFunction, parameters: "(utid, ts, dur)", columns: d.PathColumns()},
	}
}
