package simpleperf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/capture/capture/internal/format/container"
	"github.com/capture/capture/internal/model/trace"
)

// RecognizeData reports whether data starts as a perf.data does.
func RecognizeData(head []byte) bool { return container.HasPrefix(head, "PERFILE2") }

// The types of record.
const (
	mapRecord        = 1
	lostRecord       = 2
	commRecord       = 3
	forkRecord       = 7
	perfSampleRecord = 9
	map2Record       = 10
	threadSwitch     = 14
	cpuSwitch        = 15
	compressedRecord = 81
	eventIDRecord    = 32774
	firstOwnRecord   = 32768
)

// Bits of an event's sample_type, in the order of a sample's fields.
const (
	hasIdentifier = 1 << 16
	hasIP         = 1 << 0
	hasTID        = 1 << 1
	hasTime       = 1 << 2
	hasAddress    = 1 << 3
	hasID         = 1 << 6
	hasStreamID   = 1 << 9
	hasCPU        = 1 << 7
	hasPeriod     = 1 << 8
	hasCounters   = 1 << 4
	hasChain      = 1 << 5
)

// attribute says what an event's records hold.
type attribute struct {
	name                       string
	period, fields, readFormat uint64
	marksAll                   bool
}

type record struct {
	ts   trace.Nanos
	kind uint32
	misc uint16
	body []byte
}

type perfData struct {
	*recording
	whole      []byte
	attributes []attribute
	// byID has the attribute of each of the kernel's ids for an event.
	byID    map[uint64]int
	records []record
	spaces  addressSpaces
	stack   []trace.FrameID
}

func (p *perfData) section(c *container.Cursor) []byte {
	offset, size := min(c.Uint(8), uint64(len(p.whole))), c.Uint(8)
	return p.whole[offset:][:min(size, uint64(len(p.whole))-offset)]
}

// ReadData reads a perf.data. One that is cut off lacks its symbols, which come last.
func ReadData(ctx context.Context, in *container.Input, b *trace.Builder) error {
	const headerBytes = 104
	whole, _, err := in.ReadAll()
	if err != nil {
		return err
	}
	p, c := &perfData{whole: whole, byID: map[uint64]int{}}, container.Cursor{Data: whole}
	if c.Take(8); c.Uint(8) == 16 {
		return errors.New("this perf recording was written to a pipe; record it to a file")
	}
	attributeBytes, attributes := c.Uint(8), p.section(&c)
	start, size := c.Uint(8), c.Uint(8)
	c.Take(16)
	present := c.Take(32)
	if c.Short || attributeBytes < 64 || uint64(len(attributes)) < attributeBytes || start < headerBytes || start > uint64(len(whole)) {
		return damaged("its header is not whole")
	}
	for entry := range slices.Chunk(attributes, int(attributeBytes)) {
		p.readAttribute(entry)
	}
	features := features{libraries: map[string]*library{}, facts: map[string]string{}}
	isWhole := size > 0 && size <= uint64(len(whole))-start // a simpleperf that is killed leaves 0
	data := whole[start:]
	if isWhole {
		isWhole, data = features.read(p, present, data[size:]), data[:size]
	}
	p.recording = newRecording(b, features.facts, p.eventNames(features.facts["event_type_info"]))
	p.spaces = addressSpaces{recording: p.recording, libraries: features.libraries, byPID: map[int32][]region{}, frames: map[place]trace.FrameID{}}
	b.Trace.CutOff, b.Trace.Contents.Bytes = !isWhole, int64(len(whole))
	if err := p.split(ctx, in, data, true); err != nil {
		return err
	}
	slices.SortStableFunc(p.records, func(a, b record) int { return cmp.Compare(a.ts, b.ts) })
	for _, r := range p.records {
		if err := cmp.Or(p.apply(r), ctx.Err()); err != nil {
			return err
		}
	}
	return p.finish(ctx)
}

func (p *perfData) readAttribute(entry []byte) {
	const sampleIDAll = 1 << 18
	c := container.Cursor{Data: entry}
	kind, _, config := c.Uint(4), c.Uint(4), c.Uint(8)
	a := attribute{period: c.Uint(8), fields: c.Uint(8), readFormat: c.Uint(8), marksAll: c.Uint(8)&sampleIDAll != 0}
	a.name = cmp.Or(map[[2]uint64]string{{0, 0}: "cpu-cycles", {0, 1}: "instructions", {1, 0}: "cpu-clock", {1, 1}: "task-clock"}[[2]uint64{kind, config}], "events")
	const mostIDs = 1 << 16
	for ids := (container.Cursor{Data: p.section(&container.Cursor{Data: entry[max(0, len(entry)-16):]})}); len(ids.Data) >= 8 && len(p.byID) < mostIDs; {
		p.byID[ids.Uint(8)] = len(p.attributes)
	}
	p.attributes = append(p.attributes, a)
}

// eventNames takes lines of NAME,TYPE,CONFIG.
func (p *perfData) eventNames(described string) (names []string) {
	lines := strings.Split(described, "\n")
	for i, a := range p.attributes {
		name, _, _ := strings.Cut(append(lines, "")[min(i, len(lines))], ",")
		names = append(names, cmp.Or(name, a.name))
	}
	return names
}

// split lists the records that matter, each with its time.
func (p *perfData) split(ctx context.Context, in *container.Input, data []byte, mayBeCompressed bool) error {
	var compressed []io.Reader
	for c := (container.Cursor{Data: data}); len(c.Data) > 0; {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r := record{kind: uint32(c.Uint(4)), misc: uint16(c.Uint(2))}
		size := c.Uint(2)
		if r.kind > firstOwnRecord {
			size |= uint64(r.misc) << 16
		}
		if r.body = c.Take(size - 8); c.Short {
			p.Trace.CutOff = true
			break
		}
		switch r.kind {
		case compressedRecord:
			compressed = append(compressed, bytes.NewReader(r.body))
		case eventIDRecord:
			for pairs := (container.Cursor{Data: r.body[min(8, len(r.body)):]}); len(pairs.Data) >= 16; {
				event := int(min(pairs.Uint(8), uint64(len(p.attributes)-1)))
				p.byID[pairs.Uint(8)] = event
			}
		case mapRecord, map2Record, commRecord, forkRecord, perfSampleRecord, lostRecord, threadSwitch, cpuSwitch:
			_, r.ts = p.origin(r)
			p.records = append(p.records, r)
		}
	}
	if compressed == nil || !mayBeCompressed {
		return nil
	}
	decoder, err := container.NewZstdReader(io.MultiReader(compressed...))
	if err != nil {
		return err
	}
	defer decoder.Close()
	if data, _, err = in.Inside(decoder).ReadAll(); err != nil {
		return err
	}
	return p.split(ctx, in, data, false)
}

// origin returns a record's thread and time. Any but a sample has them at its end.
func (p *perfData) origin(r record) (tid int32, ts trace.Nanos) {
	a, c := p.attributes[0], container.Cursor{Data: r.body}
	size := func(fields uint64) uint64 { return 8 * uint64(bits.OnesCount64(a.fields&fields)) }
	switch {
	case r.kind == perfSampleRecord:
		c.Take(size(hasIdentifier | hasIP))
	case a.marksAll:
		c.Take(uint64(len(r.body)) - size(hasTID|hasTime|hasID|hasStreamID|hasCPU|hasIdentifier))
	default:
		return 0, 0
	}
	return int32(c.Uint(size(hasTID)) >> 32), trace.Nanos(c.Uint(size(hasTime)))
}

func (p *perfData) apply(r record) error {
	const switchedOut = 1 << 13
	c := container.Cursor{Data: r.body}
	switch r.kind {
	case perfSampleRecord:
		return p.applySample(r)
	case mapRecord, map2Record:
		p.spaces.readMap(r)
	case commRecord:
		p.name(int32(c.Uint(4)), int32(c.Uint(4)), c.Text())
	case forkRecord:
		pid, parent, tid, creator := int32(c.Uint(4)), int32(c.Uint(4)), int32(c.Uint(4)), int32(c.Uint(4))
		p.Sched.Spawn(r.ts, p.Tasks.ThreadIn(creator, parent), tid, trace.NoString, pid == parent)
		if pid != parent && len(p.spaces.byPID[pid]) == 0 {
			p.spaces.byPID[pid] = slices.Clone(p.spaces.byPID[parent])
		}
	case lostRecord:
		c.Take(8)
		p.Trace.Loss.SamplesLost += c.Uint(8)
	default:
		if tid, _ := p.origin(r); r.misc&switchedOut == 0 {
			p.resume(r.ts, tid)
		}
	}
	return nil
}

func (p *perfData) applySample(r record) error {
	const kernelMode, modeMask = 1, 7
	const firstContext, kernelContext = 1<<64 - 4095, 1<<64 - 128
	c, a := container.Cursor{Data: r.body}, p.attributes[0]
	next := func(field uint64) uint64 { return c.Uint(8 * min(1, a.fields&field)) }
	identifier, ip, ids, _, _, id := next(hasIdentifier), next(hasIP), next(hasTID), next(hasTime), next(hasAddress), next(hasID)
	event := p.byID[cmp.Or(identifier, id)]
	a = p.attributes[event]
	_, cpu, period := next(hasStreamID), next(hasCPU), next(hasPeriod)
	if a.fields&hasCounters != 0 {
		skipCounters(&c, a.readFormat)
	}
	pid, inKernel := int32(ids), r.misc&modeMask == kernelMode
	s := trace.Sample{TS: r.ts, CPU: uint32(cpu), Weight: weightOf(cmp.Or(period, a.period)), Mode: p.Intern(map[bool]string{true: "kernel", false: "user"}[inKernel])}
	p.stack = append(p.stack[:0], p.spaces.frameAt(pid, ip, inKernel))
	isFirst := true // and so may repeat ip
	for chain := (container.Cursor{Data: c.Take(8 * min(next(hasChain), 1<<32))}); len(chain.Data) > 0; {
		address := chain.Uint(8)
		if address >= firstContext {
			inKernel = address == kernelContext
			continue
		}
		if !isFirst || address != ip {
			p.stack = append(p.stack, p.spaces.frameAt(pid, address, inKernel))
		}
		isFirst = false
	}
	if c.Short {
		p.Trace.Loss.Damaged++
		return nil
	}
	return p.add(s, event, pid, int32(ids>>32), p.stack)
}

func skipCounters(c *container.Cursor, format uint64) {
	const times, ids, isGroup = 1 | 2, 4 | 16, 8
	counters := uint64(1)
	if format&isGroup != 0 {
		counters = min(c.Uint(8), 1<<32)
	}
	c.Take(8 * (uint64(bits.OnesCount64(format&times)) + counters*uint64(1+bits.OnesCount64(format&ids))))
}
