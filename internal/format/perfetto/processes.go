package perfetto

import (
	"bytes"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// commandLine returns the name and the whole command line of a process in a ProcessTree.
func commandLine(process *message) (name, cmdline string) {
	const kernelThreadParent = 2
	var parts [][]byte
	for part := range each(process.data, listedCmdline) {
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return "", ""
	}
	name, cmdline = string(parts[0]), string(bytes.Join(parts, []byte(" ")))
	if len(parts) == 1 { // some programs rewrite their arguments as one string
		name, _, _ = strings.Cut(name, " ")
	}
	if worker := withoutWork(name); process.uint(listedParent) == kernelThreadParent && worker != name {
		return worker, worker
	}
	return name, cmdline
}

// withoutWork cuts the work at hand off the name of one of the kernel's workers.
func withoutWork(name string) string {
	if i := strings.IndexAny(name, "+-"); i >= 0 && strings.HasPrefix(name, "kworker/") {
		return name[:i]
	}
	return name
}

func applyProcessTree(b *importer, _ trace.Nanos, tree []byte) {
	for entry := range each(tree, treeProcesses) {
		if m := parse(entry); m.has(listedCmdline) {
			applyListedProcess(b, &m)
		}
	}
	for entry := range each(tree, treeThreads) {
		m := parse(entry)
		b.Tasks.ThreadIn(m.int32(listedThreadTID), m.int32(listedThreadPID)).Rename(b.Intern(withoutWork(m.text(listedThreadName))), trace.ListedName)
	}
}

func applyListedProcess(b *importer, m *message) {
	parent := b.Tasks.Process(m.int32(listedParent))
	id := b.Tasks.Process(m.int32(listedPID))
	name, cmdline := commandLine(m)
	b.Tasks.NameProcess(id, name)
	p := &b.Trace.Processes[id]
	p.Cmdline = cmdline
	if p.Parent == trace.NoProcess && parent != id {
		p.Parent = parent
	}
	if m.has(listedUID) {
		p.UID = m.int32(listedUID)
	}
	if m.int(listedStart) > 0 && p.Start == 0 {
		p.Start, _ = b.clocks.convert(bootClock, m.int(listedStart))
	}
	if p.StartsAtBoot = m.has(listedStart) && m.int(listedStart) == 0; m.has(listedIsKernelThread) {
		p.IsKernel = trace.MaybeOf(m.bool(listedIsKernelThread))
	}
	if m.bool(listedNameIsComm) {
		b.Tasks.At(p.MainThread).Rename(b.Intern(cmdline), trace.ListedName)
	}
}
