package results

import (
	"fmt"
	"slices"
)

// Standing leaves out the runs that the lab spoiled and has made again. One that the app may have
// spoiled stays, or repeating a job would hide a build that often fails.
func Standing(captures []Capture) []Capture {
	if !slices.ContainsFunc(captures, func(c Capture) bool { return !c.Measures() }) {
		return captures
	}
	slotOf := func(c *Capture) string { return fmt.Sprint(c.Dir, "|", c.Device.Serial, "|", c.Run, "|", c.Labels) }
	made := map[string][]*Capture{}
	for i := range captures {
		if c := &captures[i]; c.Measures() {
			made[slotOf(c)] = append(made[slotOf(c)], c)
		}
	}
	return slices.DeleteFunc(slices.Clone(captures), func(c Capture) bool {
		mayBeApps := c.Has(CommandFailed, WrongLaunch, LaunchFailed, BadTrace) && !c.Has(Cancelled, LeaseLost)
		return !c.Measures() && !mayBeApps && slices.ContainsFunc(made[slotOf(&c)], c.isReplacedBy)
	})
}

// isReplacedBy reports whether a capture of the same serial and number is the same run, made again.
func (c *Capture) isReplacedBy(again *Capture) bool {
	isOtherDevice := c.Job == again.Job && c.Device.Server != again.Device.Server
	own, other := c.Identity(), again.Identity()
	// A run that never began has only adb's spelling of the model, and an idle phone compiles as it likes.
	own.Model, own.Compilation = "", ""
	return !isOtherDevice && own.IsLike(&other)
}
