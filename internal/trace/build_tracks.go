package trace

// trackKind is one of the types of track that the reader makes.
type trackKind uint8

const (
	asyncKind trackKind = iota
	namedAsyncKind
	expectedKind
	actualKind
	killKind
	deviceStateKind
	suspendKind
	gpuWorkKind

	firstCounterKind
)

const (
	cpuFrequencyKind = firstCounterKind + iota
	cpuIdleKind
	cpuTimesKind
	perfCounterKind
	gpuFrequencyKind
	polledGPUFrequencyKind
	gpuMemoryKind
	gpuCounterKind
	processGPUMemoryKind
	atraceCounterKind
	memoryKind
	oomScoreKind
	runtimeKind
	threadMemoryKind
	threadOOMScoreKind
	meminfoKind
	vmstatKind
	forksKind
	pressureKind
	thermalKind
	thermalZoneKind
	coolingKind
	clockStateKind
	clockRateKind
	ionKind
	dmaHeapKind
	railKind
	batteryKind
	batteryStatsKind
	screenStateKind
)

type trackTemplate struct {
	typeName string
	scope    Scope
	unit     string
}

func (k trackKind) template() trackTemplate {
	return [...]trackTemplate{
		asyncKind:       {AsyncTrack, ProcessScope, ""},
		namedAsyncKind:  {"atrace_async_slice_for_track", ProcessScope, ""},
		expectedKind:    {ExpectedTrack, ProcessScope, ""},
		actualKind:      {ActualTrack, ProcessScope, ""},
		killKind:        {"android_lmk", ProcessScope, ""},
		deviceStateKind: {"android_device_state", GlobalScope, ""},
		suspendKind:     {"suspend_resume", GlobalScope, ""},
		gpuWorkKind:     {GPUWorkTrack, GPUScope, ""},

		cpuFrequencyKind:       {CPUFrequencyTrack, CPUScope, ""},
		cpuIdleKind:            {CPUIdleTrack, CPUScope, ""},
		cpuTimesKind:           {"cpustat", CPUScope, ""},
		perfCounterKind:        {"perf_cpu_counter", CPUScope, ""},
		gpuFrequencyKind:       {GPUFrequencyTrack, GPUScope, "kHz"},
		polledGPUFrequencyKind: {GPUFrequencyTrack, GPUScope, "MHz"},
		gpuMemoryKind:          {GPUMemoryTrack, GlobalScope, "bytes"},
		gpuCounterKind:         {GPUCounterTrack, GPUScope, ""},
		processGPUMemoryKind:   {GPUProcessTrack, ProcessScope, "bytes"},
		atraceCounterKind:      {AtraceCounter, ProcessScope, ""},
		memoryKind:             {MemoryTrack, ProcessScope, ""},
		oomScoreKind:           {"oom_score_adj", ProcessScope, ""},
		runtimeKind:            {"proc_stat_runtime", ProcessScope, ""},
		threadMemoryKind:       {"process_memory_thread_fallback", ThreadScope, ""},
		threadOOMScoreKind:     {"oom_score_adj_thread_fallback", ThreadScope, ""},
		meminfoKind:            {MeminfoTrack, GlobalScope, "bytes"},
		vmstatKind:             {"vmstat", GlobalScope, ""},
		forksKind:              {"num_forks", GlobalScope, ""},
		pressureKind:           {"psi", GlobalScope, ""},
		thermalKind:            {ThermalTrack, GlobalScope, ""},
		thermalZoneKind:        {"thermal_temperature_sys", GlobalScope, "C"},
		coolingKind:            {"cooling_device_counter", GlobalScope, ""},
		clockStateKind:         {"clock_state", GlobalScope, ""},
		clockRateKind:          {"clock_frequency", GlobalScope, ""},
		ionKind:                {"ion", GlobalScope, ""},
		dmaHeapKind:            {"android_dma_heap", GlobalScope, ""},
		railKind:               {PowerRailTrack, GlobalScope, ""},
		batteryKind:            {BatteryTrack, GlobalScope, ""},
		batteryStatsKind:       {"battery_stats", GlobalScope, ""},
		screenStateKind:        {"screen_state", GlobalScope, ""},
	}[k]
}

// trackKey identifies a track, or a group of lanes.
type trackKey struct {
	kind  uint32 // a trackKind; this width leaves no padding, which makes the key quick to hash
	owner int32  // a thread, process, CPU or GPU, by the kind's scope
	name  StringID
}

// tracks finds and creates tracks, and keeps their open slices.
type tracks struct {
	byKey  map[trackKey]TrackID
	groups map[trackKey]*laneGroup
	open   []sliceStack // by TrackID
}

// track returns the one track of a kind, owner and name.
func (b *builder) track(kind trackKind, owner int32, name StringID) TrackID {
	key := trackKey{uint32(kind), owner, name}
	id, ok := b.byKey[key]
	if !ok {
		id = b.newTrackFor(key)
		put(&b.byKey, key, id)
	}
	return id
}

func (b *builder) newTrackFor(key trackKey) TrackID {
	kind := trackKind(key.kind)
	template := kind.template()
	return b.newTrack(template.scope, key.owner, Track{
		Name: b.trace.Text(key.name), Type: template.typeName, Unit: template.unit, IsCounter: kind >= firstCounterKind,
	})
}

func (b *builder) newTrack(scope Scope, owner int32, track Track) TrackID {
	track.Scope, track.Thread, track.Process, track.Parent = scope, NoThread, NoProcess, NoTrack
	switch scope {
	case ThreadScope:
		track.Thread = ThreadID(owner)
	case ProcessScope:
		track.Process = ProcessID(owner)
	case CPUScope, GPUScope:
		track.Core = owner
	}
	b.trace.Tracks = append(b.trace.Tracks, track)
	b.open = append(b.open, sliceStack{top: NoSlice})
	return TrackID(len(b.trace.Tracks) - 1)
}

func (b *builder) threadTrack(t *threadState) TrackID {
	if t.track == NoTrack {
		t.track = b.newTrack(ThreadScope, int32(t.id), Track{Type: ThreadTrack})
	}
	return t.track
}

// laneGroup spreads slices that may overlap over tracks of one name, so that each has depth 0.
type laneGroup struct {
	key       trackKey
	lanes     []lane
	byCookie  map[int64]int // the busy ones
	firstFree int           // no lane before it is free
}

type lane struct {
	track TrackID
	open  int
}

func (b *builder) lanes(kind trackKind, owner int32, name StringID) *laneGroup {
	key := trackKey{uint32(kind), owner, name}
	g := b.groups[key]
	if g == nil {
		g = &laneGroup{key: key, byCookie: map[int64]int{}}
		put(&b.groups, key, g)
	}
	return g
}

// beginOnLane opens a slice on the cookie's lane, or else on the first free one.
func (b *builder) beginOnLane(ts Nanos, g *laneGroup, cookie int64, name StringID) SliceID {
	i, ok := g.byCookie[cookie]
	if !ok {
		for i = g.firstFree; i < len(g.lanes) && g.lanes[i].open > 0; {
			i++
		}
		if i == len(g.lanes) {
			g.lanes = append(g.lanes, lane{track: b.newTrackFor(g.key)})
		}
		g.byCookie[cookie], g.firstFree = i, i+1
	}
	g.lanes[i].open++
	return b.addSlice(ts, Unfinished, g.lanes[i].track, name, NoCategory)
}

func (b *builder) endOnLane(ts Nanos, g *laneGroup, cookie int64) {
	i, ok := g.byCookie[cookie]
	if !ok {
		return
	}
	b.endSlice(ts, g.lanes[i].track, NoString, NoCategory)
	if g.lanes[i].open--; g.lanes[i].open == 0 {
		delete(g.byCookie, cookie)
		g.firstFree = min(g.firstFree, i)
	}
}
