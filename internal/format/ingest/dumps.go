package ingest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/capture/capture/internal/format/container"
	"github.com/capture/capture/internal/format/stackdump"
	"github.com/capture/capture/internal/model/dump"
	"github.com/capture/capture/internal/model/trace"
)

// readDump reads a file that is no trace, and returns its format.
func readDump(ctx context.Context, in *container.Input, b *trace.Builder) (trace.Format, error) {
	f := dumpFormatOf(in.Head)
	if f == nil && !isPlainText(in.Head) {
		return "", whatIsIt(in.Head)
	} else if f == nil {
		f = &dumpFormat{trace.StackDumpFormat, format{read: stackdump.Search}}
	}
	err := f.read(ctx, in, b)
	if errors.Is(err, stackdump.ErrNothing) {
		err = whatIsIt(in.Head)
	}
	return f.name, err
}

// readPacked reads the dumps in a file's archive. One that is damaged costs only itself.
func readPacked(ctx context.Context, in *container.Input, b *trace.Builder) error {
	set := &b.Trace.Dumps
	set.IsCut, set.OtherTraces = set.IsCut || in.IsCutArchive, append(set.OtherTraces, in.Unread...)
	for _, file := range in.Beside {
		inner, err := in.OpenBeside(file)
		if err == nil {
			if f := dumpFormatOf(inner.Head); f != nil {
				err = f.read(ctx, inner, b)
			}
			if inner.IsCorrupt() {
				b.Trace.Loss.Corrupt = true
			}
			inner.Close()
		}
		switch {
		case ctx.Err() != nil || container.Refusal(err) != nil || errors.Is(err, container.ErrExpansion) ||
			errors.Is(err, dump.ErrTooMany):
			return cmp.Or(err, ctx.Err())
		case err != nil && !errors.Is(err, stackdump.ErrNothing):
			b.Skip("dumps that are damaged or too large", 1)
		}
	}
	return nil
}

// readBeside reads a dump in a file of its own.
func readBeside(ctx context.Context, path string, memory uint64, b *trace.Builder) error {
	name, entry := SplitPath(path)
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	in, err := container.Open(file, container.Choice{RoleOf: roleOf, Name: entry})
	if err != nil {
		return err
	}
	defer in.Close()
	if in.Memory, b.Trace.Dumps.ReportedAt = memory, (dump.Time{}); formatOf(in.Head) == nil {
		_, err = readDump(ctx, in, b)
	} else if len(in.Beside) == 0 {
		err = errors.New("this is a trace, and no dump")
	}
	b.Trace.Loss.Corrupt = b.Trace.Loss.Corrupt || in.IsCorrupt()
	return cmp.Or(err, readPacked(ctx, in, b))
}

// readAllBeside reads the dumps that were named with a trace, and those that its capture saved. The latter may
// be of an earlier capture to the same path, so they are marked, and a fault in one is none of the trace's.
func readAllBeside(ctx context.Context, path string, memory uint64, b *trace.Builder) error {
	for _, other := range b.Options.Beside {
		if err := readBeside(ctx, other, memory, b); err != nil {
			return inputError(other, err)
		}
	}
	if b.Trace.Format != trace.PerfettoFormat {
		return nil
	}
	saved := trace.NewBuilder(trace.Options{})
	for _, other := range savedBeside(path) {
		_ = readBeside(ctx, other, memory, saved)
	}
	b.Trace.Dumps.ReportedAt = dump.Time{}
	for _, incident := range saved.Trace.Dumps.Incidents {
		incident.IsUnasked = true
		if err := b.Trace.Dumps.Add(incident); err != nil {
			return inputError(path, err)
		}
	}
	return nil
}

var savedSuffix = regexp.MustCompile(`^\.(anr|crash|tombstone|exit-info)-\d{8}-\d{6}(-\d+)?\.txt$`)

// savedBeside lists the dumps that a capture has saved beside a trace.
func savedBeside(path string) (paths []string) {
	folder, name := filepath.Split(path)
	if name == "" {
		return nil
	}
	files, _ := os.ReadDir(cmp.Or(folder, ".")) // a trace can be read in a folder that cannot be listed
	for _, file := range files {
		suffix, isNamed := strings.CutPrefix(file.Name(), strings.TrimSuffix(name, filepath.Ext(name)))
		if isNamed && savedSuffix.MatchString(suffix) && file.Type().IsRegular() {
			paths = append(paths, folder+file.Name())
		}
	}
	return paths
}

// IsDump reports whether a file starts as a dump or a bug report does.
func IsDump(path string) bool {
	_, isDump := Classify(path)
	return isDump
}
