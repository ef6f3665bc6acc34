package probe

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/internal/base/pb"
)

// Service is what traced says of itself, from API 30 on. It has no data sources if it said nothing.
type Service struct{ *pb.TracingServiceState }

func parseService(raw []byte) Service {
	state := &pb.TracingServiceState{}
	if proto.Unmarshal(raw, state) != nil {
		state.Reset()
	}
	return Service{state}
}

// Service decodes ServiceState.
func (f *Facts) Service() Service { return parseService(f.ServiceState) }

// AskService asks for traced's state alone.
func AskService(ctx context.Context, sh Shell) (Service, error) {
	output, err := sh.Run(ctx, "perfetto --query-raw 2>/dev/null")
	return parseService([]byte(output.Text)), err
}

// Sources names the registered data sources, each once and in order.
func (s Service) Sources() []string {
	var names []string
	for _, source := range s.GetDataSources() {
		names = append(names, source.GetDsDescriptor().GetName())
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// HoldsPlaceFor reports that only traced itself has registered a source. It does so for traced_perf
// and heapprofd, and has init start them once a session wants them.
func (s Service) HoldsPlaceFor(name string) bool {
	held := false
	for _, source := range s.GetDataSources() {
		if source.GetDsDescriptor().GetName() != name {
			continue
		}
		if held = slices.ContainsFunc(s.GetProducers(), func(p *pb.TracingServiceState_Producer) bool {
			return p.GetId() == source.GetProducerId() && p.GetName() == "traced"
		}); !held {
			return false
		}
	}
	return held
}

// Session returns the session of that name, or nil. Sessions are listed from API 33 on.
func (s Service) Session(name string) *pb.TracingServiceState_TracingSession {
	for _, session := range s.GetTracingSessions() {
		if session.GetUniqueSessionName() == name && session.GetState() != "CLONED_READ_ONLY" {
			return session
		}
	}
	return nil
}

// Records reports whether the session of that name is recording, and whether traced's answer tells.
func (s Service) Records(name string) (records, known bool) {
	if s.GetSupportsTracingSessions() {
		return s.Session(name).GetState() == "STARTED", true
	}
	return false, len(s.GetDataSources()) > 0 && s.GetNumSessionsStarted() == 0
}
