package profile

import (
	"fmt"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/units"
)

// Unnamed is a library with code that has no symbols.
type Unnamed struct {
	Library string `json:"library"`
	BuildID string `json:"build_id,omitempty"`
	// Share is that of the stacks that hold such code.
	Share units.Percent `json:"share_pct"`
	// OtherBuild is a file of that name among the symbols, whose build id differs.
	OtherBuild string `json:"other_build,omitempty"`

	cost      int64
	lastStack int
}

func (u Unnamed) String() string {
	text := fmt.Sprintf("%s lacks symbols in %v of the profile; ", u.Library, u.Share)
	switch {
	case u.BuildID == "":
		return text + "it has no build id to find them by."
	case u.OtherBuild != "":
		return text + fmt.Sprintf("%s is another build, without the id %s, so it was not used.", u.OtherBuild, u.BuildID)
	}
	return text + fmt.Sprintf("give --symbols the folder that has its build id, %s.", u.BuildID)
}

// findUnnamed lists the few libraries that hold the most.
func (b *builder) findUnnamed() []Unnamed {
	var libraries tally.ByKey[*pprof.Mapping, Unnamed]
	number := 0
	for s := range b.profile.stacks() {
		number++
		for _, frame := range s.frames {
			if !b.code.unnamed[frame] {
				continue
			}
			if u, _ := libraries.At(frame.Mapping); u.lastStack != number {
				u.Library, u.BuildID, u.OtherBuild = libraryName(frame.Mapping.File), frame.Mapping.BuildID, b.t.OtherBuilds[frame.Mapping.File]
				u.cost, u.lastStack = u.cost+s.cost.Value, number
				u.Share = units.Share(u.cost, b.profile.whole.Value)
			}
		}
	}
	notable := slices.DeleteFunc(libraries.List(), func(u Unnamed) bool { return u.Share < 1 && u.OtherBuild == "" })
	return tally.GreatestFirst(notable, 5, func(u Unnamed) int64 { return u.cost })
}
