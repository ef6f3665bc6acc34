// Package arttrace reads the method traces of ART and Dalvik.
package arttrace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/format/container"
	"github.com/capture/capture/internal/model/trace"
)

const magic = "SLOW"

// Recognize reports whether data starts as a method trace does.
func Recognize(head []byte) bool {
	return container.HasPrefix(head, "*version\n") || container.HasPrefix(head, magic) && !container.IsText(head)
}

// method is as the trace lists it.
type method struct{ class, name, signature, file string }

// record is an entry to a method or an exit from it. Its times are microseconds.
type record struct {
	wall, cpu, method uint32
	tid               uint16
	isEntry           bool
}

// file is all that a trace holds.
type file struct {
	facts   map[string]string
	threads map[uint16]string
	methods map[uint32]method
	start   trace.Nanos
	records []record
	// hasBoth says that a record has both clocks. Otherwise its one time is in both fields.
	hasBoth, isCut bool
}

// Read reads a method trace, streamed or not.
func Read(ctx context.Context, in *container.Input, b *trace.Builder) error {
	data, isCut, err := in.ReadAll()
	if err != nil {
		return err
	}
	b.Trace.Contents.Bytes = int64(len(data))
	f := &file{facts: map[string]string{}, threads: map[uint16]string{}, methods: map[uint32]method{}, isCut: isCut}
	if !container.HasPrefix(data, magic) {
		text, rest, ok := bytes.Cut(data, []byte("\n*end\n"))
		if !ok || !container.HasPrefix(rest, magic) {
			return errors.New("this method trace is cut off before its first record; copy it from the device again with `adb pull`")
		}
		f.readSummary(string(text))
		data = rest
	}
	if err := f.readRecords(ctx, container.Cursor{Data: data[len(magic):]}); err != nil {
		return err
	}
	// A streamed trace has each thread's records in runs of their own.
	slices.SortStableFunc(f.records, func(a, b record) int { return cmp.Compare(a.wall, b.wall) })
	return newReplay(f, b).run(ctx)
}

func (f *file) readSummary(text string) {
	section := ""
	for line := range strings.SplitSeq(text, "\n") {
		switch key, value, _ := strings.Cut(line, "="); {
		case strings.HasPrefix(line, "*"):
			section = line
		case section == "*version":
			f.facts[key] = value
		case section == "*threads":
			id, name, _ := strings.Cut(line, "\t")
			if tid, err := strconv.ParseUint(id, 10, 32); err == nil {
				f.threads[uint16(tid)] = name // a record has room for no more of it
			}
		case section == "*methods":
			f.readMethod(line)
		}
	}
}

func (f *file) readMethod(line string) {
	parts := append(strings.Split(strings.TrimSuffix(line, "\n"), "\t"), "", "", "", "")
	if id, err := strconv.ParseUint(strings.TrimPrefix(parts[0], "0x"), 16, 32); err == nil {
		f.methods[uint32(id)] = method{parts[1], parts[2], parts[3], parts[4]}
	}
}

func (f *file) readRecords(ctx context.Context, c container.Cursor) error {
	const streamed, actionBits = 0xf0, 3
	version, offset := c.Uint(2), c.Uint(2)
	isStreamed := version&streamed == streamed
	if version &^= streamed; version == 0 || version > 3 {
		return fmt.Errorf("this method trace is of version %d, and only 1 to 3 can be read; record it without asking for the compact format, or open it at https://ui.perfetto.dev", version)
	}
	f.start = trace.Nanos(c.Uint(8)%(1<<52)) * 1000
	tidBytes, header := min(version, 2), uint64(16)
	size := tidBytes + 8
	if version == 3 {
		size, header = c.Uint(2), header+2
	}
	if c.Take(offset - header); c.Short || size < tidBytes+8 {
		return errors.New("this method trace is damaged or cut off in its header; copy it from the device again with `adb pull`")
	}
	f.hasBoth, f.isCut = size >= tidBytes+12, f.isCut || isStreamed
	for len(c.Data) > 0 && ctx.Err() == nil {
		tid := uint16(c.Uint(tidBytes))
		if tid == 0 && isStreamed {
			f.readStreamed(&c)
			continue
		}
		fields := container.Cursor{Data: c.Take(size - tidBytes)}
		id, r := uint32(fields.Uint(4)), record{tid: tid, cpu: uint32(fields.Uint(4))}
		if r.method, r.isEntry, r.wall = id&^actionBits, id&actionBits == 0, r.cpu; f.hasBoth {
			r.wall = uint32(fields.Uint(4))
		}
		if !c.Short {
			f.records = append(f.records, r)
		}
	}
	promised, _ := strconv.Atoi(f.facts["num-method-calls"])
	f.isCut = f.isCut || c.Short || len(f.records) < promised
	return ctx.Err()
}

func (f *file) readStreamed(c *container.Cursor) {
	const newMethod, newThread, summary = 1, 2, 3
	switch c.Uint(1) {
	case newMethod:
		f.readMethod(string(c.Take(c.Uint(2))))
	case newThread:
		tid := uint16(c.Uint(2))
		f.threads[tid] = string(c.Take(c.Uint(2)))
	case summary:
		f.readSummary(string(c.Take(c.Uint(4))))
		f.isCut = false
	default:
		c.Data, c.Short = nil, true
	}
}

// isSampled tells a trace whose entries are differences between samples, which then share their times
// and come an interval apart.
func (f *file) isSampled() bool {
	const leastInterval = 100
	last, shared, near, far := map[uint16]uint32{}, 0, 0, 0
	for _, r := range f.records {
		switch before, ok := last[r.tid]; {
		case !ok:
		case r.wall == before:
			shared++
		case r.wall-before < leastInterval:
			near++
		default:
			far++
		}
		last[r.tid] = r.wall
	}
	return shared > far && near <= far/20
}
