package analysis

import (
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/profile"
)

// Allocator is the allocations of the stacks that end in the same few frames.
type Allocator struct {
	// Stack is the innermost few frames, without the allocating function and the runtime's glue.
	Stack []string `json:"stack"`
	// AppFrame is the innermost function of the app, however far out.
	AppFrame string `json:"app_frame,omitempty"`
	// Via is the allocating function, such as "malloc", for native memory.
	Via       string `json:"via,omitempty"`
	Allocated Bytes  `json:"allocated_bytes"`
	// Count is of the allocations that heapprofd sampled.
	Count    int64  `json:"sampled_count"`
	Retained *Bytes `json:"retained_bytes,omitempty"`
	// Share is of the bytes that its list is sorted by.
	Share Percent `json:"share_pct"`
}

// Site gives the innermost frames and, if it is further out, the app's: "inflate < load < … < main".
func (a Allocator) Site(frames int) string {
	shown := slices.Clone(a.Stack[:min(frames, len(a.Stack))])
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

// siteSums adds up allocations by site.
type siteSums struct {
	allocated, retained Bytes
	rows                []siteSum
	index               map[*profile.Site]int
}

type siteSum struct {
	site                *profile.Site
	allocated, retained Bytes
	count               int64
}

func newSiteSums() *siteSums { return &siteSums{index: map[*profile.Site]int{}} }

// add takes a row of heapprofd's, which is negative for what was freed.
func (s *siteSums) add(site *profile.Site, size, count int64) {
	i, ok := s.index[site]
	if !ok {
		i, s.rows = len(s.rows), append(s.rows, siteSum{site: site})
		s.index[site] = i
	}
	row := &s.rows[i]
	row.allocated, s.allocated = row.allocated+Bytes(max(size, 0)), s.allocated+Bytes(max(size, 0))
	row.retained, s.retained = row.retained+Bytes(size), s.retained+Bytes(size)
	row.count += max(count, 0)
}

// addScaled adds a part of what rows allocated.
func (s *siteSums) addScaled(rows []siteSum, part float64) {
	for _, row := range rows {
		s.add(row.site, int64(math.Round(part*float64(row.allocated))), int64(math.Round(part*float64(row.count))))
	}
}

func (s *siteSums) top(listed int, withRetained bool) []Allocator {
	return s.topBy(listed, withRetained, s.allocated, func(row siteSum) Bytes { return row.allocated })
}

func (s *siteSums) topRetained(listed int) []Allocator {
	return s.topBy(listed, true, s.retained, func(row siteSum) Bytes { return row.retained })
}

func (s *siteSums) topBy(listed int, withRetained bool, total Bytes, size func(siteSum) Bytes) []Allocator {
	rows := slices.DeleteFunc(slices.Clone(s.rows), func(row siteSum) bool { return size(row) <= 0 })
	list := []Allocator{}
	for _, row := range greatestFirst(rows, listed, size) {
		a := Allocator{
			Stack: row.site.Frames, AppFrame: row.site.AppFrame, Via: row.site.Allocator,
			Allocated: row.allocated, Count: row.count, Share: Share(size(row), total),
		}
		if withRetained {
			a.Retained = new(row.retained)
		}
		list = append(list, a)
	}
	return list
}
