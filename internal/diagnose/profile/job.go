package profile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/headroom"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

// Job is a profile to make, from a trace's file to the output.
type Job struct {
	Options
	// Output is empty for stdout, and BasePath without a trace to show the change from.
	Path, BasePath, Output string
	BaseMapping            *r8.Mapping
	Roots, Leaves, Hidden  []string
	// Grouping, Format and Order (self or total) are empty for their defaults.
	Grouping Grouping
	Format   Format
	Order    string
	View     View
}

// Run makes the profile and writes it.
func (j Job) Run(ctx context.Context, con *console.Console) error {
	j.Format = cmp.Or(j.Format, FormatOfFile(j.Output))
	if j.Format == FormatFlameGraph {
		j.Grouping = cmp.Or(j.Grouping, GroupAuto)
	}
	if j.BasePath != "" && (j.From.IsTimestamp() || j.To.IsTimestamp()) {
		return exit.Usagef("a timestamp belongs to one trace; " +
			"with --base, give --from and --to as times from the start, such as 1.5s")
	}
	needsFile := slices.Contains([]Format{FormatPprof, FormatSVG, FormatFlameGraph}, j.Format)
	if needsFile && j.Output == "" && console.IsTerminal(con.Stdout) {
		return exit.Usagef("the %s format is not for reading in a terminal; name a file with -o", j.Format)
	}
	p, err := j.build(ctx)
	if err == nil {
		err = j.shape(p)
	}
	if errors.Is(err, ErrNoData) {
		return exit.With(exit.BadTrace, err)
	} else if err != nil {
		return exit.With(exit.Usage, err)
	}
	j.View.ByTotal = j.Order == "total" || j.Order == "" && p.RanksByTotal()
	write := func(w io.Writer) error { return p.Write(ctx, w, j.Format, j.View) }
	if j.Output == "" {
		if remarks := p.Remarks(); len(remarks) > 0 && !j.Format.ShowsRemarks() {
			con.Notef("%s", strings.Join(remarks, "\n"))
		}
		return write(con.Stdout)
	}
	if err := atomicfile.WriteWhole(j.Output, write); err != nil { // Graphviz can take minutes
		return err
	}
	con.Notef("%s\nWrote %s (%s).", strings.Join(p.Heading(), "\n"), j.Output, j.Format)
	return nil
}

func (j Job) build(ctx context.Context) (*Profile, error) {
	window, before := trace.Window{From: j.From, To: j.To}, headroom.Now()
	t, err := ingest.LoadAround(ctx, j.Path, j.TraceOptions(), window)
	if err != nil {
		return nil, err
	}
	if j.BasePath == "" {
		return ingest.Work(ctx, j.Path, before, func(context.Context) (*Profile, error) { return Build(t, j.Options) })
	}
	base, err := ingest.LoadAround(ctx, j.BasePath, j.TraceOptions(), window)
	if err != nil {
		return nil, err
	}
	return ingest.Work(ctx, j.Path, before, func(context.Context) (*Profile, error) {
		return Difference(t, base, j.Options, cmp.Or(j.BaseMapping, j.Mapping))
	})
}

func (j Job) shape(p *Profile) error {
	p.Scope = strings.TrimSuffix(j.files()+"; "+p.Scope, "; ")
	if err := p.Focus(j.Roots, j.Leaves); err != nil {
		return err
	}
	if err := p.Hide(j.Hidden); err != nil {
		return err
	}
	p.Group(j.Grouping)
	return nil
}

// files names the traces, without their folders unless only those tell them apart.
func (j Job) files() string {
	name, baseName := filepath.Base(j.Path), filepath.Base(j.BasePath)
	switch {
	case j.BasePath == "":
		return name
	case name == baseName:
		return j.Path + " against " + j.BasePath
	}
	return name + " against " + baseName
}
