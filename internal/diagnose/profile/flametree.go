package profile

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/base/tally"
	"github.com/capture/capture/internal/base/text/safetext"
)

// maxFlameName bounds the length of one frame's name.
const maxFlameName = 400

// hottestListed is the length of the list of functions under a flame graph.
const hottestListed = 10

// flameTree is a profile's stacks, sorted so that those under one frame are neighbours. Its frames are
// never built, since there can be millions and a page shows few.
type flameTree struct {
	p      *Profile
	stacks []flameStack
	// functions are numbered as stacks refer to them. The first is the root.
	functions []flameFunction
	// hottest are those with the most cost of their own, or in a difference the most change in it.
	hottest []int32
	// libraries has the cost of the stacks that hold each one.
	libraries map[string]*heldCost
}

type flameStack struct {
	functions   []int32 // outermost first
	cost, calls Cost
}

type flameFunction struct {
	name, file string
	heldCost
	self Cost
}

// heldCost counts a stack once, however often it holds the thing.
type heldCost struct {
	total     Cost
	lastStack int
}

func (h *heldCost) add(stack int, cost Cost) {
	if h.lastStack != stack {
		h.lastStack = stack
		h.total.add(cost)
	}
}

func (p *Profile) flameTree() *flameTree {
	tree := &flameTree{p: p, functions: []flameFunction{{name: "all"}}, libraries: map[string]*heldCost{}}
	type known struct {
		function int32
		library  *heldCost
	}
	byLocation, byName := make([]known, p.locationLimit()), map[string]int32{}
	for s := range p.stacks() {
		functions := make([]int32, len(s.frames))
		tree.stacks = append(tree.stacks, flameStack{functions, s.cost, s.calls})
		for depth, frame := range s.frames {
			at := &byLocation[frame.ID]
			if at.library == nil {
				name, library := frameName(frame), libraryName(frameFile(frame))
				if byName[name] == 0 {
					byName[name], tree.functions = int32(len(tree.functions)), append(tree.functions, flameFunction{name: name, file: frameFile(frame)})
				}
				tree.libraries[library] = cmp.Or(tree.libraries[library], &heldCost{})
				*at = known{byName[name], tree.libraries[library]}
			}
			functions[depth] = at.function
			tree.functions[at.function].add(len(tree.stacks), s.cost)
			at.library.add(len(tree.stacks), s.cost)
		}
		if len(functions) > 0 {
			tree.functions[functions[len(functions)-1]].self.add(s.cost)
		}
	}
	slices.SortFunc(tree.stacks, func(a, b flameStack) int { return slices.Compare(a.functions, b.functions) })
	heat := func(function int32) int64 {
		return max(tree.functions[function].self.Net(), -tree.functions[function].self.Net())
	}
	for function := range int32(len(tree.functions)) {
		if last := len(tree.hottest) - 1; heat(function) > 0 && (last < hottestListed-1 || heat(function) > heat(tree.hottest[last])) {
			tree.hottest = tally.GreatestFirst(append(tree.hottest, function), hottestListed, heat)
		}
	}
	return tree
}

// flameFrame is one function under one path of callers.
type flameFrame struct {
	function           int32
	self, total, calls Cost
	// width gives each stack the larger of its two costs, so that a difference also shows what went away.
	width int64
	// below are the stacks that go on past it.
	below []flameStack
}

// frameOf sums stacks that have their first depth functions in common.
func frameOf(function int32, depth int, stacks []flameStack) flameFrame {
	frame := flameFrame{function: function, below: stacks}
	var same Cost
	for i, s := range stacks {
		if len(s.functions) == depth {
			frame.self.add(s.cost)
			frame.calls.add(s.calls)
			frame.below = stacks[i+1:]
		}
		frame.total.add(s.cost)
		same.add(s.cost)
		if i+1 == len(stacks) || !slices.Equal(s.functions, stacks[i+1].functions) {
			frame.width, same = frame.width+same.larger(), Cost{}
		}
	}
	return frame
}

// callees are the frames below one at a depth.
func (frame flameFrame) callees(depth int) iter.Seq[flameFrame] {
	return func(yield func(flameFrame) bool) {
		for rest := frame.below; len(rest) > 0; {
			function, end := rest[0].functions[depth], 1
			for end < len(rest) && rest[end].functions[depth] == function {
				end++
			}
			if !yield(frameOf(function, depth+1, rest[:end])) {
				return
			}
			rest = rest[end:]
		}
	}
}

// widthsToTry are the least widths of frames to draw, the finest first, without those at which the
// numbers and names alone would pass maxBytes. The last leaves only the root.
func (t *flameTree) widthsToTry(maxBytes int) []int64 {
	root, widths := frameOf(0, 0, t.stacks), []int64{1}
	for last := widths[0]; last <= root.width; widths = append(widths, last) {
		last = last*3/2 + 1
	}
	sizes, finest, total := make([]int, len(widths)), 0, 0
	isDrawn := func(width int64, size int) bool {
		step, _ := slices.BinarySearch(widths, width+1)
		if step = min(step, len(widths)-1) - 1; step >= finest {
			sizes[step], total = sizes[step]+size, total+size
		}
		for ; total > maxBytes; finest++ {
			total -= sizes[finest]
		}
		return step >= finest
	}
	for _, f := range t.functions {
		isDrawn(f.total.larger(), min(len(f.name), maxFlameName)+len(`["","",""],0,`))
	}
	var row []byte
	var add func(frame flameFrame, depth int)
	add = func(frame flameFrame, depth int) {
		if row = t.appendFrame(row[:0], frame, depth, 0); isDrawn(frame.width, len(row)) {
			for callee := range frame.callees(depth) {
				add(callee, depth+1)
			}
		}
	}
	add(root, 0)
	return widths[finest:]
}

// flameData is what flamegraph.js draws.
type flameData struct {
	Unit       string `json:"unit"`
	Whole      int64  `json:"whole"`
	Difference bool   `json:"difference"`
	Calls      bool   `json:"calls"`
	// Folded is the number of frames left out, not counting their callees.
	Folded int `json:"folded"`
	// Functions holds a name, a library and a kind of code for each.
	Functions [][3]string `json:"functions"`
	// Totals has each function's cost, and Libraries each library's, with the frames that are left out.
	Totals    []int64          `json:"totals"`
	Libraries map[string]int64 `json:"libraries"`
	// Hottest has a function and its own cost, for those with the most, the frames that are left out included.
	Hottest [][2]int64 `json:"hottest"`
	// Frames is the tree in preorder. Each is depth, function, width, total, self and calls,
	// followed in a difference by the base's total, self and calls.
	Frames json.RawMessage `json:"frames"`
}

// data leaves out the frames under a width.
func (t *flameTree) data(narrowest int64) flameData {
	p := t.p
	data := flameData{Unit: p.unitName(), Whole: p.whole.larger(), Difference: p.isDifference, Calls: p.countsCalls(), Libraries: map[string]int64{}}
	ids := make([]int64, len(t.functions)) // from 1
	idOf := func(function int32) int64 {
		if f := t.functions[function]; ids[function] == 0 {
			data.Functions = append(data.Functions, [3]string{flameName(f.name), flameName(libraryName(f.file)), string(kindOf(f.file, f.name))})
			data.Totals, ids[function] = append(data.Totals, f.total.Net()), int64(len(data.Functions))
		}
		return ids[function] - 1
	}
	var add func(frame flameFrame, depth int)
	add = func(frame flameFrame, depth int) {
		data.Frames = t.appendFrame(data.Frames, frame, depth, idOf(frame.function))
		var drawn []flameFrame
		for callee := range frame.callees(depth) {
			if callee.width >= narrowest {
				drawn = append(drawn, callee)
			} else if callee.width > 0 {
				data.Folded++
			}
		}
		slices.SortFunc(drawn, func(a, b flameFrame) int {
			return cmp.Or(cmp.Compare(b.width, a.width), cmp.Compare(t.functions[a.function].name, t.functions[b.function].name))
		})
		for _, callee := range drawn {
			add(callee, depth+1)
		}
	}
	add(frameOf(0, 0, t.stacks), 0)
	data.Frames = append(data.Frames, ']')
	// A function can be costly in all, and yet too narrow under each of its callers.
	for function, f := range t.functions {
		if f.total.larger() >= narrowest {
			idOf(int32(function))
		}
	}
	for _, function := range t.hottest {
		data.Hottest = append(data.Hottest, [2]int64{idOf(function), t.functions[function].self.Net()})
	}
	for library, held := range t.libraries {
		if library != "" && held.total.larger() >= narrowest {
			data.Libraries[flameName(library)] = held.total.Net()
		}
	}
	return data
}

// appendFrame adds a frame's numbers to an open JSON array, or opens one with them.
func (t *flameTree) appendFrame(text []byte, frame flameFrame, depth int, id int64) []byte {
	numbers := []int64{
		int64(depth), id, frame.width, frame.total.Value, frame.self.Value, frame.calls.Value, frame.total.Base, frame.self.Base, frame.calls.Base,
	}
	if !t.p.isDifference {
		numbers = numbers[:len(numbers)-3]
	}
	if len(text) == 0 {
		text = append(text, '[')
	} else {
		text = append(text, ',')
	}
	for i, number := range numbers {
		text = strconv.AppendInt(append(text, "[,"[min(i, 1)]), number, 10)
	}
	return append(text, ']')
}

func flameName(name string) string { return safetext.Line(shorten(name, maxFlameName)) }
