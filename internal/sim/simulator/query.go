package simulator

import (
	"slices"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/sim/simulator/story"
)

// query prints traced's state, as far as the API level tells it.
func (c *perfettoCommand) query() {
	if !c.connect() {
		return
	}
	var state *pb.TracingServiceState
	c.process.update(func() { state = c.serviceState() })
	forgetNewer(state.ProtoReflect(), c.level)
	marshal := proto.Marshal
	if c.has("query") {
		marshal = prototext.MarshalOptions{Multiline: true}.Marshal
	}
	if encoded, err := marshal(state); c.check("query", err) {
		c.write(encoded)
	}
}

// serviceState describes traced. The caller holds mu.
func (c *perfettoCommand) serviceState() *pb.TracingServiceState {
	const probes, others, profilers = 1, 2, 3
	sessions := c.visibleSessions()
	started := slices.DeleteFunc(slices.Clone(sessions), func(s *session) bool { return s.disabled })
	state := &pb.TracingServiceState{
		Producers: []*pb.TracingServiceState_Producer{
			{Id: new(int32(probes)), Name: new("perfetto.traced_probes"), Uid: new(int32(9999)), Pid: new(int32(probesPID))},
			{Id: new(int32(others)), Name: new("traced"), Uid: new(int32(9999)), Pid: new(int32(tracedPID))},
			{Id: new(int32(profilers)), Name: new("profilers"), Uid: new(int32(9999))},
		},
		NumSessions: new(int32(len(sessions))), NumSessionsStarted: new(int32(len(started))),
		TracingServiceVersion: new(perfettoVersion(c.level)), SupportsTracingSessions: new(true),
	}
	for _, name := range story.Sources(c.phone.describe(c.level)) {
		producer := int32(others)
		if story.FromProbes(name) {
			producer = probes
		}
		state.DataSources = append(state.DataSources, &pb.TracingServiceState_DataSource{DsDescriptor: c.describeSource(name), ProducerId: &producer})
		// traced holds a profiler's place, and has init start the real one for a session that wants it.
		if datasource.IsProfiler(name) && slices.ContainsFunc(sessions, func(s *session) bool {
			return s.hasSource(name) && c.phone.uptime() >= s.Phone.ProfilersFrom
		}) {
			state.DataSources = append(state.DataSources, &pb.TracingServiceState_DataSource{DsDescriptor: c.describeSource(name), ProducerId: new(int32(profilers))})
		}
	}
	for _, s := range sessions {
		if s.uid != c.process.uid && c.process.uid != 0 && c.level < 35 {
			continue
		}
		sessionState := "STARTED"
		if s.disabled {
			sessionState = "DISABLED"
		}
		listed := &pb.TracingServiceState_TracingSession{
			Id: &s.id, ConsumerUid: new(int32(s.uid)), State: &sessionState, IsStarted: new(!s.disabled),
			UniqueSessionName: s.Config.UniqueSessionName, DurationMs: s.Config.DurationMs,
			NumDataSources: new(uint32(len(s.Config.GetDataSources()))), StartRealtimeNs: new(s.Start + s.Phone.RealtimeOffset),
		}
		for _, buffer := range s.Config.GetBuffers() {
			listed.BufferSizeKb = append(listed.BufferSizeKb, buffer.GetSizeKb())
		}
		state.TracingSessions = append(state.TracingSessions, listed)
	}
	return state
}

func (c *perfettoCommand) describeSource(name string) *pb.DataSourceDescriptor {
	descriptor := &pb.DataSourceDescriptor{Name: &name}
	switch name {
	case "linux.ftrace":
		descriptor.FtraceDescriptor = &pb.FtraceDescriptor{}
		for _, category := range story.Categories(c.phone.SDK) {
			descriptor.FtraceDescriptor.AtraceCategories = append(descriptor.FtraceDescriptor.AtraceCategories,
				&pb.FtraceDescriptor_AtraceCategory{Name: &category.Name, Description: &category.Description})
		}
	case story.GPUCounterSource:
		descriptor.GpuCounterDescriptor = &pb.GpuCounterDescriptor{}
		for _, counter := range story.GPUCounters() {
			descriptor.GpuCounterDescriptor.Specs = append(descriptor.GpuCounterDescriptor.Specs,
				&pb.GpuCounterDescriptor_GpuCounterSpec{CounterId: new(uint32(counter.ID)), Name: &counter.Name, SelectByDefault: new(true)})
		}
	}
	return descriptor
}
