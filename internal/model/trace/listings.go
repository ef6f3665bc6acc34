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
