package symbols

import (
	"debug/elf"

	"github.com/capture/capture/internal/model/trace"
)

// correct gives addresses as the library's symbols have them. A recorder that could not work out the
// library's load bias, as on Android 10, has left some or all of it out.
func correct(file *elf.File, library trace.Mapping, addresses []uint64) []uint64 {
	var missing uint64
	if bias := loadBias(file, library); !library.HasFileAddresses && bias > library.LoadBias {
		missing = bias - library.LoadBias
	}
	corrected := make([]uint64, len(addresses))
	for i, address := range addresses {
		corrected[i] = withoutThumbBit(file, address+missing)
	}
	return corrected
}

// loadBias returns how far the address of a library's code lies beyond its offset in the file that ran.
func loadBias(file *elf.File, library trace.Mapping) uint64 {
	// laidOut is where the segments so far ended in that file.
	var laidOut uint64
	for _, segment := range file.Progs {
		if segment.Type != elf.PT_LOAD {
			continue
		}
		align, offset := max(1, segment.Align), segment.Off
		// A file of symbols alone keeps its addresses and sizes, but not its offsets. A linker gives each
		// segment the next offset that agrees with its address, modulo the alignment.
		isEmptied := segment.Filesz < segment.Memsz
		if isEmptied {
			offset = max(offset, laidOut+(segment.Vaddr-laidOut)%align)
		}
		if segment.Flags&elf.PF_X == 0 {
			laidOut = offset + segment.Memsz
			continue
		}
		// From Android 11 the trace says in which page the code began.
		if isEmptied && library.ExactOffset > library.StartOffset {
			mapped := library.ExactOffset - library.StartOffset
			offset = mapped - mapped%align + segment.Vaddr%align
		}
		return segment.Vaddr - min(offset, segment.Vaddr)
	}
	return 0
}

func withoutThumbBit(file *elf.File, address uint64) uint64 {
	if file.Machine == elf.EM_ARM {
		return address &^ 1
	}
	return address
}
