package trace

import (
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/pb"
)

// readSetup summarises a TraceConfig. One that does not decode says nothing.
func readSetup(encoded []byte) Setup {
	var config pb.TraceConfig
	if proto.Unmarshal(encoded, &config) != nil {
		return Setup{}
	}
	s := Setup{
		Streams:      config.WritePeriod() > 0,
		Duration:     Nanos(config.GetDurationMs()) * Nanos(time.Millisecond),
		MaxFileBytes: int64(config.GetMaxFileSizeBytes()),
	}
	for _, buffer := range config.GetBuffers() {
		s.Buffers = append(s.Buffers, BufferSetup{
			Bytes:   int64(buffer.GetSizeKb()) << 10,
			Discard: buffer.GetFillPolicy() == pb.TraceConfig_BufferConfig_DISCARD,
		})
	}
	for _, trigger := range config.GetTriggerConfig().GetTriggers() {
		s.Triggers = addName(s.Triggers, trigger.GetName())
	}
	for _, source := range config.GetDataSources() {
		s.addSource(source.GetConfig())
	}
	return s
}

func (s *Setup) addSource(source *pb.DataSourceConfig) {
	name := source.GetName()
	s.Sources = addName(s.Sources, name)
	if i := source.GetTargetBuffer(); uint64(i) < uint64(len(s.Buffers)) {
		s.Buffers[i].Sources = addName(s.Buffers[i].Sources, name)
	}
	ftrace, perf := source.GetFtraceConfig(), source.GetPerfEventConfig()
	s.SamplesStacks = s.SamplesStacks || perf.GetCallstackSampling() != nil || len(perf.GetTargetCmdline()) > 0
	for _, event := range ftrace.GetFtraceEvents() {
		s.FtraceEvents = addName(s.FtraceEvents, event)
	}
	for _, category := range ftrace.GetAtraceCategories() {
		s.AtraceCategories = addName(s.AtraceCategories, category)
	}
	for _, app := range ftrace.GetAtraceApps() {
		s.AtraceApps = addName(s.AtraceApps, app)
		s.addApp(app)
	}
	for _, targets := range [][]string{
		source.GetHeapprofdConfig().GetProcessCmdline(), source.GetJavaHprofConfig().GetProcessCmdline(),
		perf.GetTargetCmdline(), perf.GetCallstackSampling().GetScope().GetTargetCmdline(),
	} {
		for _, target := range targets {
			if target == pb.StartingApp {
				continue
			}
			put(&s.Targets, name, addName(s.Targets[name], target))
			s.addApp(target)
		}
	}
}

// addApp adds a target unless it is a pattern, or lmkd, which is traced only to show its kills.
func (s *Setup) addApp(target string) {
	if target = strings.TrimSuffix(target, ":*"); !strings.ContainsAny(target, "*?[") && target != "lmkd" {
		s.Apps = addName(s.Apps, target)
	}
}
