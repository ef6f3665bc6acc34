package perfetto

import (
	"math"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// perfSession is one instance of the CPU profiler, which has a sequence to itself.
type perfSession struct {
	id uint16
	// counters are the event that triggers the samples, and then those that are read with it.
	counters []string
	tracks   map[perfCounter]trace.TrackID
}

type perfCounter struct{ cpu, place int32 }

func (r *reader) perfSession(s *sequence) *perfSession {
	if all := &r.importer.perfSessions; s.session == nil {
		if len(*all) <= math.MaxUint16 {
			*all = append(*all, &perfSession{id: uint16(len(*all)), counters: []string{"cpu-clock"}})
		}
		s.session = (*all)[len(*all)-1]
	}
	return s.session
}

func (s *perfSession) nameCounters(timebase string, defaults []byte) {
	const followers, counter, tracepoint, name = 4, 1, 2, 4
	s.counters = []string{timebase}
	for entry := range each(defaults, followers) {
		m := parse(entry)
		s.counters = append(s.counters, counterName(&m, name, tracepoint, counter))
	}
}

func (s *perfSession) addFollowers(b *importer, ts trace.Nanos, payload []byte) {
	m, counts := parse(payload), appendInts(nil, payload, sampleFollowers)
	for i, count := range counts[:min(len(counts), len(s.counters)-1)] {
		s.count(b, ts, int32(uint16(m.uint(sampleCPU))), int32(i+1), int64(count))
	}
}

func (s *perfSession) count(b *importer, ts trace.Nanos, cpu, place int32, value int64) {
	track, ok := s.tracks[perfCounter{cpu, place}]
	if !ok {
		name := s.counters[place]
		if name == "" {
			b.Unread("the names of raw perf events", trace.OtherCounters)
		}
		track = b.Tracks.New(trace.CPUScope, cpu, trace.Track{Name: name, Type: "perf_cpu_counter", IsCounter: true})
		b.Args.Track(track, trace.TrackArguments{
			Dimensions: []trace.Value{{Key: "perf_session_id", Number: int64(s.id)}, trace.TextValue("name", name)},
			Source:     []trace.Value{{Key: "is_timebase", Kind: trace.BoolArg, Number: int64(flagOf(place == 0))}},
		})
		lookup.Put(&s.tracks, perfCounter{cpu, place}, track)
	}
	b.Counters.Add(ts, track, float64(value))
}
