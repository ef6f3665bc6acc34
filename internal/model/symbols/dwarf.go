package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"runtime"
	"slices"
	"sort"
	"sync"

	"github.com/capture/capture/internal/model/trace"
)

// maxInlined bounds the functions at one address.
const maxInlined = 64

// query is an address, and what has been found of it.
type query struct {
	address uint64
	// calls has its function and then those inlined there, each with the place of its call.
	calls []trace.SourceLine
	file  string
	line  int32
}

// within returns those of some sorted queries that lie in a range.
func within(queries []*query, from, to uint64) []*query {
	first := sort.Search(len(queries), func(i int) bool { return queries[i].address >= from })
	last := first
	for last < len(queries) && queries[last].address < to {
		last++
	}
	return queries[first:last]
}

func name(file *elf.File, addresses []uint64) [][]trace.SourceLine {
	queries := make([]query, len(addresses))
	sorted := make([]*query, len(addresses))
	for i, address := range addresses {
		queries[i].address, sorted[i] = address, &queries[i]
	}
	slices.SortFunc(sorted, func(a, b *query) int { return cmp.Compare(a.address, b.address) })
	var table symbolTable
	var reading sync.WaitGroup
	reading.Go(func() { table = readSymbols(file) })
	if data, err := file.DWARF(); err == nil {
		readUnits(data, sorted)
	}
	reading.Wait()
	lines := make([][]trace.SourceLine, len(addresses))
	for i, q := range queries {
		if len(q.calls) == 0 {
			q.calls = []trace.SourceLine{{}}
		}
		// The symbol is mangled, and so says more than the bare name that DWARF may have.
		if outer := &q.calls[0]; len(outer.Function) < 2 || outer.Function[:2] != "_Z" {
			if symbol := table.nameAt(q.address); outer.Function == "" || len(symbol) > 2 && symbol[:2] == "_Z" {
				outer.Function = symbol
			}
		}
		if q.calls[0].Function == "" && q.file == "" {
			continue
		}
		for _, call := range slices.Backward(q.calls) {
			lines[i] = append(lines[i], trace.SourceLine{Function: call.Function, File: q.file, Line: q.line})
			q.file, q.line = call.File, call.Line
		}
	}
	return lines
}

// symbolTable has functions in order of address.
type symbolTable []elf.Symbol

func readSymbols(file *elf.File) symbolTable {
	all, err := file.Symbols()
	if err != nil {
		all, _ = file.DynamicSymbols() // without either, there are no names
	}
	all = slices.DeleteFunc(all, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Section == elf.SHN_UNDEF })
	for i := range all {
		all[i].Value = withoutThumbBit(file, all[i].Value)
	}
	slices.SortStableFunc(all, func(a, b elf.Symbol) int { return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Size, b.Size)) })
	return all
}

func (t symbolTable) nameAt(address uint64) string {
	i := sort.Search(len(t), func(i int) bool { return t[i].Value > address }) - 1
	if i < 0 || address-t[i].Value >= t[i].Size {
		return ""
	}
	return t[i].Name
}

// unit is a compilation unit, with the queries that lie in it.
type unit struct {
	*dwarf.Data
	entry   *dwarf.Entry
	queries []*query
	files   []*dwarf.LineFile
	names   map[dwarf.Offset]string
	seeker  *dwarf.Reader
}

// readUnits reads only the units that hold an address, several at a time.
func readUnits(data *dwarf.Data, queries []*query) {
	units := make(chan *unit)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for u := range units {
				u.readLines()
				u.readCalls()
			}
		})
	}
	taken := map[*query]bool{} // the linker may have merged the code of two units
	for r := data.Reader(); ; r.SkipChildren() {
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}
		u := &unit{Data: data, entry: entry, names: map[dwarf.Offset]string{}, seeker: data.Reader()}
		for _, q := range u.covered(entry, queries) {
			if !taken[q] {
				taken[q], u.queries = true, append(u.queries, q)
			}
		}
		if slices.SortFunc(u.queries, func(a, b *query) int { return cmp.Compare(a.address, b.address) }); len(u.queries) > 0 {
			units <- u
		}
	}
	close(units)
	workers.Wait()
}

// isDiscarded reports an address that a linker gives to code that it has dropped.
func isDiscarded(address uint64) bool { return address <= 1 }

func (u *unit) covered(entry *dwarf.Entry, queries []*query) (covered []*query) {
	ranges, _ := u.Ranges(entry) // those of a damaged entry cover nothing
	for _, r := range ranges {
		if !isDiscarded(r[0]) {
			covered = append(covered, within(queries, r[0], r[1])...)
		}
	}
	return covered
}

func (u *unit) readLines() {
	r, err := u.LineReader(u.entry)
	if r == nil || err != nil {
		return
	}
	isLive := false
	for last, row := (dwarf.LineEntry{EndSequence: true}), (dwarf.LineEntry{}); r.Next(&row) == nil; last = row {
		if last.EndSequence {
			isLive = !isDiscarded(row.Address)
		} else if isLive && row.Address > last.Address && last.File != nil {
			for _, q := range within(u.queries, last.Address, row.Address) {
				q.file, q.line = last.File.Name, int32(last.Line)
			}
		}
	}
	u.files = r.Files()
}

func (u *unit) readCalls() {
	r := u.Reader()
	r.Seek(u.entry.Offset)
	for depth := 0; ; {
		entry, err := r.Next()
		if entry == nil || err != nil {
			return
		}
		switch entry.Tag {
		case 0:
			depth--
		case dwarf.TagSubprogram, dwarf.TagInlinedSubroutine:
			// A function's children may be the methods of its lambdas, whose code lies elsewhere.
			if !u.addCall(entry) && entry.Tag == dwarf.TagInlinedSubroutine {
				r.SkipChildren()
				continue
			}
		case dwarf.TagSubroutineType, dwarf.TagEnumerationType, dwarf.TagCallSite:
			r.SkipChildren()
			continue
		}
		if entry.Children {
			depth++
		}
		if depth <= 0 {
			return
		}
	}
}

// addCall reports whether any address lies in a function.
func (u *unit) addCall(entry *dwarf.Entry) bool {
	covered := u.covered(entry, u.queries)
	if len(covered) == 0 {
		return false
	}
	line, _ := entry.Val(dwarf.AttrCallLine).(int64)
	call := trace.SourceLine{Function: u.nameOf(entry, 0), Line: int32(line)}
	if file, ok := entry.Val(dwarf.AttrCallFile).(int64); ok && file >= 0 && file < int64(len(u.files)) && u.files[file] != nil {
		call.File = u.files[file].Name
	}
	for _, q := range covered {
		if entry.Tag == dwarf.TagSubprogram {
			q.calls = nil
		}
		if len(q.calls) < maxInlined {
			q.calls = append(q.calls, call)
		}
	}
	return true
}

// nameOf prefers the mangled name, which may be on the entry that this one is an instance of.
func (u *unit) nameOf(entry *dwarf.Entry, depth int) string {
	const oldLinkageName, deepest = 0x2007, 8
	text := func(attribute dwarf.Attr) string { value, _ := entry.Val(attribute).(string); return value }
	if mangled := cmp.Or(text(dwarf.AttrLinkageName), text(oldLinkageName)); mangled != "" {
		return mangled
	}
	origin, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
	if _, isKnown := u.names[origin]; ok && !isKnown && depth < deepest {
		u.seeker.Seek(origin)
		if next, err := u.seeker.Next(); err == nil && next != nil {
			u.names[origin] = u.nameOf(next, depth+1)
		}
	}
	return cmp.Or(u.names[origin], text(dwarf.AttrName))
}
