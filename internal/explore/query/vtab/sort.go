package vtab

import (
	"maps"
	"math"
	"slices"
)

// sortKey is one column of an index.
type sortKey struct {
	column     Column
	descending bool
}

// sort returns rows in a stable order by the key, and leaves the given list as it is.
func (k sortKey) sort(rows []int32) []int32 {
	if k.column.IsRow && !k.descending && slices.IsSorted(rows) {
		return rows
	}
	if sorted, ok := k.countingSort(rows); ok {
		return sorted
	}
	ranks := k.ranks(rows)
	if slices.IsSorted(ranks) {
		return rows
	}
	return radixSort(slices.Clone(rows), ranks)
}

// countingSort is sort for a column of few values, as most that are grouped by are. It takes a fifth of the memory.
func (k sortKey) countingSort(rows []int32) (sorted []int32, ok bool) {
	const mostValues = 1 << 12
	var values []Value
	var sizes []int32
	places, groups := map[Value]uint16{}, make([]uint16, len(rows))
	for i, row := range rows {
		v := k.column.Value(int(row))
		place, isKnown := places[v]
		if !isKnown {
			if len(values) == mostValues || v.Kind == Real { // 0.0 and -0.0 differ as keys
				return nil, false
			}
			place, places[v], values, sizes = uint16(len(values)), uint16(len(values)), append(values, v), append(sizes, 0)
		}
		groups[i] = place
		sizes[place]++
	}
	if slices.SortFunc(values, compare); k.descending {
		slices.Reverse(values)
	}
	next, start := make([]int32, len(values)), int32(0)
	for _, v := range values {
		next[places[v]], start = start, start+sizes[places[v]]
	}
	sorted = make([]int32, len(rows))
	for i, row := range rows {
		sorted[next[groups[i]]] = row
		next[groups[i]]++
	}
	return sorted, true
}

// ranks maps each row's value to a number that sorts the same way. NULL is 0.
func (k sortKey) ranks(rows []int32) []uint64 {
	const signBit = 1 << 63
	ranks := make([]uint64, len(rows))
	texts := map[string]uint64{}
	for i, row := range rows {
		switch v := k.column.Value(int(row)); {
		case v.Kind == Integer:
			ranks[i] = uint64(v.Int()) ^ signBit
		case v.Kind == Real && v.Real() < 0:
			ranks[i] = ^math.Float64bits(v.Real())
		case v.Kind == Real:
			ranks[i] = math.Float64bits(v.Real()) | signBit
		case v.Kind == Text:
			if ranks[i] = texts[v.Text]; ranks[i] == 0 {
				ranks[i] = uint64(len(texts) + 1)
				texts[v.Text] = ranks[i]
			}
		}
	}
	if len(texts) > 0 {
		alphabetical := make([]uint64, len(texts)+1)
		for place, text := range slices.Sorted(maps.Keys(texts)) {
			alphabetical[texts[text]] = uint64(place + 1)
		}
		for i, firstSeen := range ranks {
			ranks[i] = alphabetical[firstSeen]
		}
	}
	if k.descending {
		for i := range ranks {
			ranks[i] = ^ranks[i]
		}
	}
	return ranks
}

// radixSort orders rows by their ranks, overwriting both. It is stable, and several times faster
// than a comparison sort on the millions of rows and few distinct keys of a trace.
func radixSort(rows []int32, ranks []uint64) []int32 {
	const digitBits, digits = 11, 1 << 11
	var varying uint64
	for _, rank := range ranks {
		varying |= rank ^ ranks[0]
	}
	spareRows, spareRanks := make([]int32, len(rows)), make([]uint64, len(ranks))
	for shift := 0; shift < 64; shift += digitBits {
		if varying>>shift%digits == 0 {
			continue
		}
		var next [digits]int
		for _, rank := range ranks {
			next[rank>>shift%digits]++
		}
		start := 0
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for i, rank := range ranks {
			place := &next[rank>>shift%digits]
			spareRows[*place], spareRanks[*place] = rows[i], rank
			*place++
		}
		rows, spareRows, ranks, spareRanks = spareRows, rows, spareRanks, ranks
	}
	return rows
}
