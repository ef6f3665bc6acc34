package trace

import (
	"strconv"
	"strings"
)

// maxSyscall is trace_processor's bound on the number of a system call.
const maxSyscall = 550

// SyscallBuilder makes slices of system calls.
type SyscallBuilder struct {
	*common
	slices *SliceBuilder
	// syscalls has their names by number. It is filled on first use.
	syscalls         []StringID
	write, sigreturn StringID
}

func (b *SyscallBuilder) learnNames() {
	known := strings.Fields(map[string]string{
		"aarch64": arm64Syscalls, "armv7l": arm32Syscalls, "armv8l": arm32Syscalls, "x86_64": amd64Syscalls, "i686": x86Syscalls,
	}[b.Trace.Device.Machine])
	b.write, b.sigreturn = b.Intern("sys_write"), b.Intern("sys_rt_sigreturn")
	for number := range maxSyscall {
		name := strconv.Itoa(number)
		if number < len(known) && known[number] != "-" {
			name = known[number]
		}
		b.syscalls = append(b.syscalls, b.Intern("sys_"+name))
	}
}

// name returns NoString for a number that is out of range.
func (b *SyscallBuilder) name(number int32) StringID {
	if number < 0 || number >= maxSyscall {
		return NoString
	}
	if b.syscalls == nil {
		b.learnNames()
	}
	return b.syscalls[number]
}

// Enter starts the slice of a system call.
func (b *SyscallBuilder) Enter(ts Nanos, t *Task, number int32) {
	switch name := b.name(number); name {
	case NoString:
	case b.sigreturn: // it never returns
		b.slices.AddOnThread(ts, 0, t, name, NoCategory)
	default:
		b.slices.AddOnThread(ts, Unfinished, t, name, NoCategory)
		t.inWrite = t.inWrite || name == b.write
	}
}

// Exit ends the slice of a system call.
func (b *SyscallBuilder) Exit(ts Nanos, t *Task, number int32) {
	switch name := b.name(number); {
	case name == NoString:
	case name != b.write:
		b.slices.EndOnThread(ts, t, name, NoCategory)
	case t.inWrite:
		b.cutWriteShort(ts, t)
	}
}

// cutWriteShort ends a write call. One that writes a trace marker must end at the marker, or the
// slice that the marker begins or ends could not nest.
func (b *SyscallBuilder) cutWriteShort(ts Nanos, t *Task) {
	t.inWrite = false
	b.slices.EndOnThread(ts, t, b.write, NoCategory)
}
