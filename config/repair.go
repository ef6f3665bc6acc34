package config

import (
	"math/bits"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/capture/capture/internal/base/pb"
)

const defaultSamplingBytes = 4096

// repair changes, with a warning each, what would make the device record nothing and has one
// evident cure. Repairing twice changes nothing more.
func (c *Config) repair() {
	trace := c.trace
	c.ensureBuffer()
	if trace.OutputPath != nil {
		trace.OutputPath = nil
		c.warn(originOf(trace, "output_path"), "output_path is left out: capture chooses the file on the device, and pulls it")
	}
	if len(trace.ActivateTriggers) > 0 {
		trace.ActivateTriggers = nil
		c.warn(originOf(trace, "activate_triggers"), "activate_triggers is left out: with it, perfetto fires triggers instead of recording")
	}
	c.repairTriggers()
	for _, source := range trace.DataSources {
		settings := source.GetConfig()
		if stats := settings.GetSysStatsConfig(); stats != nil {
			c.alignPeriods(stats)
		}
		if heap := settings.GetHeapprofdConfig(); heap != nil {
			c.repairHeapProfile(heap)
		}
		if perf := settings.GetPerfEventConfig(); perf != nil {
			c.roundToPowerOfTwo(perf, "ring_buffer_pages")
		}
	}
}

func (c *Config) ensureBuffer() {
	if len(c.trace.Buffers) == 0 {
		c.trace.Buffers = append(c.trace.Buffers, ringBuffer(defaultBufferKB))
		c.warn(notesOf(c.trace).Self, "the config has no buffers; using one of %d MB", defaultBufferKB>>10)
	}
}

func (c *Config) repairTriggers() {
	trace, triggers := c.trace, c.trace.GetTriggerConfig()
	if triggers == nil {
		return
	}
	renumberSnapshots(triggers)
	if !c.HasTriggers() {
		return
	}
	if trace.GetDurationMs() != 0 {
		c.warn(originOf(trace, "duration_ms"), "duration_ms is not sent, as triggers forbid it; the host keeps the time instead")
	}
	trace.DurationMs = nil
	if triggers.GetTriggerTimeoutMs() == 0 {
		triggers.TriggerTimeoutMs = toMilliseconds(max(c.duration, defaultTriggerTimeout))
		c.warn(notesOf(triggers).Self, "triggers need a trigger_timeout_ms; using %d", triggers.GetTriggerTimeoutMs())
	}
	if c.Streams() && !c.mayStream() {
		trace.WriteIntoFile = nil
		c.warn(originOf(trace, "write_into_file"), "write_into_file is left out: %s triggers forbid it", triggers.GetTriggerMode())
	}
}

func (c *Config) mayStream() bool { return !c.HasTriggers() || c.WaitsForTrigger() }

// renumberSnapshots updates a binary config made for Android 14. Its numbers for snapshots are
// retired, because that release's implementation is faulty.
func renumberSnapshots(triggers *pb.TraceConfig_TriggerConfig) {
	const retiredMode, retiredField = 3, "4"
	if triggers.GetTriggerMode() == retiredMode {
		triggers.TriggerMode = pb.TraceConfig_TriggerConfig_CLONE_SNAPSHOT.Enum()
	}
	notes := notesOf(triggers)
	notes.Foreign = slices.DeleteFunc(notes.Foreign, func(field *pb.TextField) bool {
		if field.Name == retiredField && field.Value[len(field.Value)-1] != 0 {
			triggers.UseCloneSnapshotIfAvailable = new(true)
		}
		return field.Name == retiredField
	})
	setNotes(triggers, notes)
}

// alignPeriods makes every period a multiple of the shortest. Otherwise nothing at all is polled.
func (c *Config) alignPeriods(stats *pb.SysStatsConfig) {
	message := stats.ProtoReflect()
	periods := slices.DeleteFunc(fieldsSet(message), func(field protoreflect.FieldDescriptor) bool {
		return !strings.HasSuffix(string(field.Name()), "_period_ms") || message.Get(field).Uint() == 0
	})
	var shortest uint64
	for _, field := range periods {
		if period := message.Get(field).Uint(); shortest == 0 || period < shortest {
			shortest = period
		}
	}
	// Where a preset brought the shortest period, it gives way rather than the user's.
	if usersShortest := shortestUsersPeriod(stats, periods); usersShortest%max(shortest, 1) != 0 {
		shortest = usersShortest
	}
	for _, field := range periods {
		period := message.Get(field).Uint()
		aligned := max(shortest, period-period%shortest)
		if aligned == period {
			continue
		}
		message.Set(field, protoreflect.ValueOfUint32(uint32(aligned)))
		if origin := originOf(stats, string(field.Name())); origin != nil {
			c.warn(origin, "%s is changed from %d to %d: linux.sys_stats polls nothing unless every period is a multiple of the shortest",
				field.Name(), period, aligned)
		}
	}
}

func shortestUsersPeriod(stats *pb.SysStatsConfig, periods []protoreflect.FieldDescriptor) uint64 {
	var shortest uint64
	where := originsIn(notesOf(stats))
	for _, field := range periods {
		period := stats.ProtoReflect().Get(field).Uint()
		if where.field(string(field.Name())) != nil && (shortest == 0 || period < shortest) {
			shortest = period
		}
	}
	return shortest
}

func (c *Config) repairHeapProfile(heap *pb.HeapprofdConfig) {
	if heap.GetSamplingIntervalBytes() == 0 && len(heap.HeapSamplingIntervals) == 0 {
		heap.SamplingIntervalBytes = new(uint64(defaultSamplingBytes))
		c.warn(notesOf(heap).Self, "heapprofd needs a sampling_interval_bytes above 0; using %d", defaultSamplingBytes)
	}
	c.roundToPowerOfTwo(heap, "shmem_size_bytes")
}

func (c *Config) roundToPowerOfTwo(settings proto.Message, name protoreflect.Name) {
	message := settings.ProtoReflect()
	field := message.Descriptor().Fields().ByName(name)
	size := message.Get(field).Uint()
	if bits.OnesCount64(size) <= 1 {
		return
	}
	rounded := uint64(1) << min(bits.Len64(size), 31)
	if field.Kind() == protoreflect.Uint32Kind {
		message.Set(field, protoreflect.ValueOfUint32(uint32(rounded)))
	} else {
		message.Set(field, protoreflect.ValueOfUint64(rounded))
	}
	c.warn(originOf(settings, string(name)), "%s is changed from %d to %d: it must be a power of two", name, size, rounded)
}
