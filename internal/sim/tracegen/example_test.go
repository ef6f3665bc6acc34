package tracegen_test

import (
	"fmt"

	. "github.com/capture/capture/internal/sim/tracegen" //nolint:revive // reads as a script
)

// A frame that waits 20 ms for a lock.
func Example() {
	t := New()
	t.System(System{SDK: 34})
	main := t.Process(100, "com.example")
	worker := main.Thread(101, "worker")

	main.Slice(1*Sec, 30*Ms, "Choreographer#doFrame 7")
	main.Run(1*Sec, 5*Ms, 0, Sleeping)
	main.Slice(1*Sec+5*Ms, 20*Ms, "Lock contention on a monitor lock (owner tid: 101)")
	worker.Run(1*Sec, 26*Ms, 1, Sleeping)
	worker.Wake(1*Sec+24*Ms, main)
	main.Run(1*Sec+25*Ms, 5*Ms, 0, Sleeping)
	t.Frame(Frame{PID: 100, Token: 7, Start: 1 * Sec, Dur: 34 * Ms, Budget: 16 * Ms, Jank: JankApp})

	fmt.Printf("%#x\n", t.Bytes()[0]) // in a test: path := t.File(tb)
	// Output: 0xa
}
