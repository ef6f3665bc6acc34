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
func (k sortKey) sort(rows []int32, reserve Reserve) ([]int32, error) {
	const countingBytes, rankBytes, radixBytes = 6, 8, 16 // for each row
	if k.column.IsRow && !k.descending && slices.IsSorted(rows) {
		return rows, nil
	}
	if err := reserve(countingBytes * len(rows)); err != nil {
		return nil, err
	}
	if sorted, ok := k.countingSort(rows); ok {
		return sorted, nil
	}
	if err := reserve(rankBytes * len(rows)); err != nil {
		return nil, err
	}
	ranks := k.ranks(rows)
	if slices.IsSorted(ranks) {
		return rows, nil
	}
	if err := reserve(radixBytes * len(rows)); err != nil {
		return nil, err
	}
	return radixSort(slices.Clone(rows), ranks), nil
}

// countingSort is sort for a column of few values, as most that are grouped by are. It takes a fifth of the memory.
func (k sortKey) countingSort(rows []int32) (sorted []int32, ok bool) {
	const mostValues = 1 << 14
	if len(rows) < mostValues || k.column.Kind == Real { // 0.0 and -0.0 would differ as keys
		return nil, false
	}
	// places has one more than each value's place among values, and small the same for small numbers, which is quicker.
	var values []Value
	places, small, sizes, groups := map[Value]uint16{}, make([]uint16, mostValues), make([]int32, mostValues+1), make([]uint16, len(rows))
	for i, row := range rows {
		v := k.column.Value(int(row))
		isSmall := v.Kind == Integer && uint64(v.Int()) < mostValues
		if isSmall {
			groups[i] = small[v.Int()]
		} else {
			groups[i] = places[v]
		}
		if groups[i] == 0 {
			if values = append(values, v); len(values) > mostValues {
				return nil, false
			}
			if groups[i], places[v] = uint16(len(values)), uint16(len(values)); isSmall {
				small[v.Int()] = groups[i]
			}
		}
		sizes[groups[i]]++
	}
	if slices.SortFunc(values, compare); k.descending {
		slices.Reverse(values)
	}
	next, start := make([]int32, len(values)+1), int32(0)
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
