package simulator

import (
	"fmt"
	"io"
)

// dumpDisplays is `dumpsys window displays`. It prints from the bottom up, and added displays go to the bottom.
func (ph *phone) dumpDisplays(out io.Writer) {
	fmt.Fprintln(out, "WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)")
	if ph.IsCasting {
		fmt.Fprint(out, "  Display: mDisplayId=2\n    init=1280x720 213dpi cur=1280x720 app=1280x720\n\n")
	}
	fmt.Fprint(out, "  Display: mDisplayId=0\n    init=1080x2400 420dpi cur=1080x2400 app=1080x2274\n")
}
