package trace

// ListingKind names a short list about the device.
type ListingKind uint8

// The kinds.
const (
	CPUListing ListingKind = iota
	FrequencyListing
	GameListing
	FlagListing
	listingKinds
)

// Listing is one entry of such a list. It lacks the values that the trace does not give.
type Listing []Value

// Number returns the value of a key, or 0 if the entry lacks it.
func (l Listing) Number(key string) int64 {
	for _, value := range l {
		if value.Key == key {
			return value.Number
		}
	}
	return 0
}

// Figures are the rows of stats and metadata, by name. A name without rows is one that was looked for.
type Figures struct {
	Stats    map[string]*Stat
	Metadata map[string][]Value
}

// Stat is a count that the tracing service or a data source gives.
type Stat struct {
	Severity string
	// Values is by a buffer, a CPU or a pid, or else has NoIndex.
	Values map[int64]int64
}

// NoIndex is that of a Stat with one value.
const NoIndex = -1

// ConfigText is the row of metadata that has the config.
const ConfigText = "trace_config_pbtxt"
