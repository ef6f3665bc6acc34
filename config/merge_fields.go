package config

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/model/datasource"
)

const nativeHeap = "libc.malloc"

// conflictRule reports whether a new value replaces the one that a field has.
type conflictRule func(field protoreflect.FieldDescriptor, existing, offered protoreflect.Value) bool

func keepExisting(protoreflect.FieldDescriptor, protoreflect.Value, protoreflect.Value) bool {
	return false
}

// takeStronger picks the value that serves both sides: on, the shorter period, the larger size.
func takeStronger(field protoreflect.FieldDescriptor, existing, offered protoreflect.Value) bool {
	switch field.Kind() {
	case protoreflect.BoolKind:
		return offered.Bool()
	case protoreflect.EnumKind:
		return field.Name() == "min_prio" && offered.Enum() < existing.Enum()
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind:
		name := string(field.Name())
		if existing.Uint() != 0 && (strings.Contains(name, "period") || strings.Contains(name, "poll") || strings.Contains(name, "interval")) {
			return offered.Uint() != 0 && offered.Uint() < existing.Uint()
		}
		return offered.Uint() > existing.Uint()
	}
	return false
}

// mergeMessage adds the fields of from to into, and takes them over. Lists become their union.
func mergeMessage(into, from proto.Message, replaces conflictRule) {
	target, source := into.ProtoReflect(), from.ProtoReflect()
	for _, field := range fieldsSet(source) {
		oneof := field.ContainingOneof()
		switch {
		case field.IsList():
			mergeList(target, field, valuesOf(source, field))
		case oneof != nil && target.WhichOneof(oneof) != nil && !target.Has(field):
		case !target.Has(field):
			target.Set(field, source.Get(field))
		case field.Message() != nil:
			mergeMessage(target.Mutable(field).Message().Interface(), source.Get(field).Message().Interface(), replaces)
		case replaces(field, target.Get(field), source.Get(field)):
			target.Set(field, source.Get(field))
		}
	}
	setNotes(into, mergeNotes(notesOf(into), notesOf(from)))
}

func mergeList(target protoreflect.Message, field protoreflect.FieldDescriptor, offered []protoreflect.Value) {
	present := map[string]bool{}
	for _, value := range valuesOf(target, field) {
		present[value.String()] = true
	}
	for _, value := range offered {
		if field.Message() != nil || !present[value.String()] {
			addValue(target, field, value)
			present[value.String()] = true
		}
	}
}

func mergeNotes(into, from *pb.Notes) *pb.Notes {
	into.Self = cmp.Or(into.Self, from.Self)
	into.Origins = append(into.Origins, from.Origins...)
	spelling := func(field *pb.TextField) string {
		var p printer
		p.fields(&pb.TextField{Fields: []*pb.TextField{field}}, "")
		return p.text.String()
	}
	present := map[string]bool{}
	for _, field := range into.Foreign {
		present[spelling(field)] = true
	}
	for _, field := range from.Foreign {
		if !present[spelling(field)] {
			into.Foreign = append(into.Foreign, field)
		}
	}
	return into
}

// mergeSource is mergeMessage for a data source. Several lists mean "everything" when empty, and a
// plain union would narrow them.
func mergeSource(into, from *pb.TraceConfig_DataSource, replaces conflictRule) {
	a, b := into.GetConfig(), from.GetConfig()
	if x, y := a.GetSysStatsConfig(), b.GetSysStatsConfig(); x != nil && y != nil {
		keepWhole(&x.MeminfoCounters, x.GetMeminfoPeriodMs() != 0, &y.MeminfoCounters, y.GetMeminfoPeriodMs() != 0)
		keepWhole(&x.VmstatCounters, x.GetVmstatPeriodMs() != 0, &y.VmstatCounters, y.GetVmstatPeriodMs() != 0)
		keepWhole(&x.StatCounters, x.GetStatPeriodMs() != 0, &y.StatCounters, y.GetStatPeriodMs() != 0)
	}
	switch a.GetName() {
	case datasource.Log:
		x, y := ensure(&a.AndroidLogConfig), ensure(&b.AndroidLogConfig)
		spellOutLogs(x)
		spellOutLogs(y)
	case datasource.Heapprofd:
		mergeHeaps(ensure(&a.HeapprofdConfig), ensure(&b.HeapprofdConfig))
	case datasource.TrackEvent:
		keepDefaultCategories(ensure(&a.TrackEventConfig), ensure(&b.TrackEventConfig))
	case datasource.Perf:
		prepareSampling(ensure(&a.PerfEventConfig), ensure(&b.PerfEventConfig))
	}
	mergeMessage(into, from, replaces)
}

// keepDefaultCategories lets "*" be disabled only if both sides disable it.
func keepDefaultCategories(a, b *pb.TrackEventConfig) {
	isAll := func(category string) bool { return category == "*" }
	if !slices.ContainsFunc(a.DisabledCategories, isAll) || !slices.ContainsFunc(b.DisabledCategories, isAll) {
		a.DisabledCategories = slices.DeleteFunc(a.DisabledCategories, isAll)
		b.DisabledCategories = slices.DeleteFunc(b.DisabledCategories, isAll)
	}
}

// keepWhole empties both lists if one is in use and empty.
func keepWhole[T any](a *[]T, aInUse bool, b *[]T, bInUse bool) {
	if aInUse && len(*a) == 0 || bInUse && len(*b) == 0 {
		*a, *b = nil, nil
	}
}

func ensure[T any](message **T) *T {
	if *message == nil {
		*message = new(T)
	}
	return *message
}

// spellOutLogs lists the logs that are read when none is named.
func spellOutLogs(log *pb.AndroidLogConfig) {
	if len(log.LogIds) == 0 {
		log.LogIds = []pb.AndroidLogId{pb.AndroidLogId_LID_DEFAULT, pb.AndroidLogId_LID_EVENTS,
			pb.AndroidLogId_LID_SYSTEM, pb.AndroidLogId_LID_CRASH, pb.AndroidLogId_LID_KERNEL}
	}
}

// mergeHeaps moves the heaps of from to into. No heaps means the native one, and
// heap_sampling_intervals, if present, needs an entry for each.
func mergeHeaps(into, from *pb.HeapprofdConfig) {
	for _, config := range []*pb.HeapprofdConfig{into, from} {
		if len(config.Heaps) == 0 && !config.GetAllHeaps() {
			config.Heaps = []string{nativeHeap}
		}
	}
	perHeap := len(into.HeapSamplingIntervals)+len(from.HeapSamplingIntervals) > 0
	var heaps []string
	var intervals []uint64
	listed := map[string]bool{}
	for _, config := range []*pb.HeapprofdConfig{into, from} {
		for i, heap := range config.Heaps {
			if listed[heap] {
				continue
			}
			heaps, listed[heap] = append(heaps, heap), true
			if i < len(config.HeapSamplingIntervals) {
				intervals = append(intervals, config.HeapSamplingIntervals[i])
			} else if perHeap {
				intervals = append(intervals, cmp.Or(config.GetSamplingIntervalBytes(), defaultSamplingBytes))
			}
		}
	}
	into.Heaps, into.HeapSamplingIntervals = heaps, intervals
	from.Heaps, from.HeapSamplingIntervals = nil, nil
}

// prepareSampling brings both sides to one shape, and keeps sampling of every process as it is.
func prepareSampling(into, from *pb.PerfEventConfig) {
	nestSampling(into)
	nestSampling(from)
	if into.CallstackSampling == nil || from.CallstackSampling == nil {
		return
	}
	a, b := ensure(&into.CallstackSampling.Scope), ensure(&from.CallstackSampling.Scope)
	if len(a.TargetCmdline)+len(a.TargetPid) == 0 || len(b.TargetCmdline)+len(b.TargetPid) == 0 {
		a.TargetCmdline, a.TargetPid, b.TargetCmdline, b.TargetPid = nil, nil, nil, nil
	}
}

// nestSampling turns the flat fields of Android 11 into timebase and callstack_sampling.
func nestSampling(perf *pb.PerfEventConfig) {
	if perf.Timebase != nil || perf.CallstackSampling != nil {
		return
	}
	if hertz := perf.GetSamplingFrequency(); hertz != 0 {
		perf.Timebase = &pb.PerfEvents_Timebase{Interval: &pb.PerfEvents_Timebase_Frequency{Frequency: uint64(hertz)}}
	}
	perf.CallstackSampling = &pb.PerfEventConfig_CallstackSampling{
		Scope: &pb.PerfEventConfig_Scope{TargetPid: perf.TargetPid, TargetCmdline: perf.TargetCmdline},
	}
	perf.AllCpus, perf.SamplingFrequency, perf.TargetPid, perf.TargetCmdline = nil, nil, nil, nil
}
