package trace

// idMap maps tids or pids to small positive numbers. It is an array for the ids that Android uses.
type idMap struct {
	low  [1 << 16]int32
	high map[int32]int32
}

// get returns 0 for an id that was not set.
func (m *idMap) get(id int32) int32 {
	if uint32(id) < uint32(len(m.low)) {
		return m.low[id]
	}
	return m.high[id]
}

func (m *idMap) set(id, value int32) {
	if uint32(id) < uint32(len(m.low)) {
		m.low[id] = value
		return
	}
	if m.high == nil {
		m.high = map[int32]int32{}
	}
	m.high[id] = value
}
