package trace

import (
	"strconv"
	"strings"
)

// maxSyscall is trace_processor's bound on the number of a system call.
const maxSyscall = 550

// syscallTable names system calls. It is filled on first use.
type syscallTable struct {
	names            []StringID
	write, sigreturn StringID
}

func (b *builder) newSyscallTable() syscallTable {
	known := strings.Fields(map[string]string{
		"aarch64": arm64Syscalls, "armv7l": arm32Syscalls, "armv8l": arm32Syscalls, "x86_64": amd64Syscalls, "i686": x86Syscalls,
	}[b.trace.Device.Machine])
	table := syscallTable{write: b.intern("sys_write"), sigreturn: b.intern("sys_rt_sigreturn")}
	for number := range maxSyscall {
		name := strconv.Itoa(number)
		if number < len(known) && known[number] != "-" {
			name = known[number]
		}
		table.names = append(table.names, b.intern("sys_"+name))
	}
	return table
}

func (b *builder) syscall(e *event, t *threadState) {
	if e.arg < 0 || e.arg >= maxSyscall {
		return
	}
	if b.syscalls.names == nil {
		b.syscalls = b.newSyscallTable()
	}
	switch name := b.syscalls.names[e.arg]; {
	case e.kind == syscallEnter && name == b.syscalls.sigreturn: // it never returns
		b.addThreadSlice(e.ts, 0, t, name, NoCategory)
	case e.kind == syscallEnter:
		b.addThreadSlice(e.ts, Unfinished, t, name, NoCategory)
		t.inWrite = t.inWrite || name == b.syscalls.write
	case name != b.syscalls.write:
		b.endThreadSlice(e.ts, t, name, NoCategory)
	case t.inWrite:
		b.cutWriteShort(e.ts, t)
	}
}

// cutWriteShort ends a write call. One that writes a trace marker must end at the marker, or the
// slice that the marker begins or ends could not nest.
func (b *builder) cutWriteShort(ts Nanos, t *threadState) {
	t.inWrite = false
	b.endThreadSlice(ts, t, b.syscalls.write, NoCategory)
}
