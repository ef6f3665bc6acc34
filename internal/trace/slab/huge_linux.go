package slab

import "golang.org/x/sys/unix"

// preferHugePages needs memory that starts at a page, as any large allocation does.
func preferHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // a kernel without them is only slower
}
