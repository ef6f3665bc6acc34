// Package lookup has the maps that reading a trace leans on.
package lookup

// IDMap maps tids or pids to small positive numbers. It is an array for the ids that Android uses.
type IDMap struct {
	low  [1 << 16]int32
	high map[int32]int32
}

// Get returns 0 for an id that was not set.
func (m *IDMap) Get(id int32) int32 {
	if uint32(id) < uint32(len(m.low)) {
		return m.low[id]
	}
	return m.high[id]
}

// Set stores a value.
func (m *IDMap) Set(id, value int32) {
	if uint32(id) < uint32(len(m.low)) {
		m.low[id] = value
		return
	}
	Put(&m.high, id, value)
}

// Put stores in a map that is made on first use.
func Put[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
