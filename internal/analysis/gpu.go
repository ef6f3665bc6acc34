package analysis

// GPU is the graphics processor's clock, memory and counters.
type GPU struct {
	Frequency *Frequency `json:"frequency,omitempty"`
	// FrequencySeries is in MHz.
	FrequencySeries Series `json:"-"`
	// Memory is the whole device's.
	Memory *Level `json:"memory,omitempty"`
	// Processes are the app's, or without an app the largest; largest first.
	Processes []ProcessGPU `json:"processes,omitempty"`
	// Counters are the vendor's, those that give a utilisation first.
	Counters []GPUCounter `json:"counters,omitempty"`
}

// ProcessGPU is the GPU memory of one process.
type ProcessGPU struct {
	ProcessRef
	Memory Level `json:"memory"`
}

// GPUCounter sums up one of the vendor's counters over its samples.
type GPUCounter struct {
	Name    string  `json:"name"`
	Unit    string  `json:"unit,omitempty"`
	Samples int     `json:"samples"`
	Mean    float64 `json:"mean"`
	Max     float64 `json:"max"`
	// Series is kept for the first few counters only.
	Series Series `json:"-"`
}
