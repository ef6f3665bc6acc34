// Package allocs sums up heapprofd's allocations by the code that made them.
package allocs

import (
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/profile"
	"github.com/capture/capture/internal/render/doc"
)

// Allocator is the allocations of the stacks that end in the same few frames.
type Allocator struct {
	// Stack is the innermost few frames, without the allocating function and the runtime's glue.
	Stack []string `json:"stack"`
	// AppFrame is the innermost function of the app, however far out.
	AppFrame string `json:"app_frame,omitempty"`
	// Via is the allocating function, such as "malloc", for native memory.
	Via       string      `json:"via,omitempty"`
	Allocated units.Bytes `json:"allocated_bytes"`
	// Count is of the allocations that heapprofd sampled.
	Count    int64        `json:"sampled_count"`
	Retained *units.Bytes `json:"retained_bytes,omitempty"`
	// Share is of the bytes that its list is sorted by.
	Share units.Percent `json:"share_pct"`
}

// Site gives the innermost frames and, if it is further out, the app's: "inflate < load < … < main".
func (a Allocator) Site(frames int) string {
	shown := slices.Clone(tally.First(a.Stack, frames))
	if a.AppFrame != "" && !slices.Contains(shown, a.AppFrame) {
		if slices.Index(a.Stack, a.AppFrame) != len(shown) {
			shown = append(shown, "…")
		}
		shown = append(shown, a.AppFrame)
	}
	if a.Via != "" && a.Via != shown[0] {
		shown = slices.Insert(shown, 0, a.Via)
	}
	return strings.Join(shown, " < ")
}

// Sums adds up allocations by site.
type Sums struct {
	Allocated, Retained units.Bytes
	Rows                []Sum
	index               map[*profile.Site]int
}

// Sum is the allocations of one site.
type Sum struct {
	site                *profile.Site
	Allocated, Retained units.Bytes
	count               int64
}

// NewSums returns empty sums.
func NewSums() *Sums { return &Sums{index: map[*profile.Site]int{}} }

// Add takes a row of heapprofd's, which is negative for what was freed.
func (s *Sums) Add(site *profile.Site, size, count int64) {
	i, ok := s.index[site]
	if !ok {
		i, s.Rows = len(s.Rows), append(s.Rows, Sum{site: site})
		s.index[site] = i
	}
	row := &s.Rows[i]
	allocated := units.Bytes(max(size, 0))
	row.Allocated += allocated
	s.Allocated += allocated
	row.Retained += units.Bytes(size)
	s.Retained += units.Bytes(size)
	row.count += max(count, 0)
}

// AddScaled adds a part of what rows allocated.
func (s *Sums) AddScaled(rows []Sum, part float64) {
	for _, row := range rows {
		s.Add(row.site, int64(math.Round(part*float64(row.Allocated))), int64(math.Round(part*float64(row.count))))
	}
}

// Top lists the sites that allocated most.
func (s *Sums) Top(listed int, withRetained bool) []Allocator {
	return s.topBy(listed, withRetained, s.Allocated, func(row Sum) units.Bytes { return row.Allocated })
}

// TopRetained lists the sites that kept most.
func (s *Sums) TopRetained(listed int) []Allocator {
	return s.topBy(listed, true, s.Retained, func(row Sum) units.Bytes { return row.Retained })
}

func (s *Sums) topBy(listed int, withRetained bool, total units.Bytes, size func(Sum) units.Bytes) []Allocator {
	rows := slices.DeleteFunc(slices.Clone(s.Rows), func(row Sum) bool { return size(row) <= 0 })
	list := []Allocator{}
	for _, row := range tally.GreatestFirst(rows, listed, size) {
		a := Allocator{
			Stack: row.site.Frames, AppFrame: row.site.AppFrame, Via: row.site.Allocator,
			Allocated: row.Allocated, Count: row.count, Share: units.Share(size(row), total),
		}
		if withRetained {
			a.Retained = new(row.Retained)
		}
		list = append(list, a)
	}
	return list
}

// Describe writes a table of allocators.
func Describe(p *doc.Writer, rows []Allocator, withRetained bool) {
	headers, frames := []string{">allocated", ">share", "stack, innermost first"}, 1
	if withRetained {
		headers[1] = ">not freed"
	}
	if p.Full {
		frames = 3
	}
	table := doc.NewTable(rows, headers, func(a Allocator) []string {
		if withRetained {
			return []string{a.Allocated.String(), units.Optional(a.Retained), ""}
		}
		return []string{a.Allocated.String(), a.Share.String(), ""}
	})
	for i, site := range Sites(rows, frames) {
		table.Rows[i][2] = site
	}
	p.Add(table)
}

// Sites gives each row's Site, with more frames where it would read like another's.
func Sites(rows []Allocator, frames int) (sites []string) {
	for i, row := range rows {
		shown := frames
		for n, other := range rows {
			for n != i && shown < len(row.Stack) && row.Site(shown) == other.Site(shown) {
				shown++
			}
		}
		sites = append(sites, row.Site(shown))
	}
	return sites
}
