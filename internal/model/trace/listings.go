package trace

// ListingKind names a short list about the device, which only SQL reads.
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
