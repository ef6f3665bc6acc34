package perfetto

import (
	"fmt"

	"github.com/capture/capture/internal/model/trace"
)

// stateDecoder reads sched_switch's prev_state, whose bits depend on the kernel's version.
type stateDecoder struct {
	isModern  bool // 4.14 or later
	preempted uint16
}

func newStateDecoder(d trace.Device) stateDecoder {
	var major, minor int
	if n, _ := fmt.Sscanf(d.KernelRelease, "%d.%d", &major, &minor); n < 2 || d.System != "Linux" {
		major, minor = 4, 4
	}
	switch {
	case major > 4 || major == 4 && minor >= 14:
		return stateDecoder{isModern: true, preempted: 0x100}
	case major == 4 && minor >= 8:
		return stateDecoder{preempted: 0x1000}
	}
	return stateDecoder{preempted: 0x800}
}

func (d stateDecoder) decode(raw uint16) trace.State {
	const sameInAllKernels = 0x3f
	state := trace.State(raw & sameInAllKernels)
	if d.isModern {
		if raw&0xfe00 != 0 {
			return 0
		}
		state |= trace.State(raw&0x40) | trace.State(raw&0x80)<<4 // Parked, Idle
	} else {
		state |= trace.State(raw&0x1c0)<<1 | trace.State(raw&0x200)>>3 | trace.State(raw&0x400) // TaskDead to Waking, Parked, NoLoad
		if state == trace.Uninterruptible|trace.NoLoad {
			state = trace.Idle
		}
	}
	switch {
	case state != 0:
		return state
	case raw&d.preempted != 0:
		return trace.Preempted
	}
	return trace.Runnable
}
