package android

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/model/trace"
)

// Input is one touch or key event that an app handled.
type Input struct {
	Thread trace.ThreadID
	IsKey  bool
	// Sent is when the system dispatched it or, before Android 14, when it happened. The app took it up
	// at Received, and was done with it at Handled.
	Sent, Received, Handled trace.Nanos
	// Shown is the end of the frame that followed, or 0 if none did.
	Shown trace.Nanos
}

// Inputs lists them in the order in which they were sent.
func Inputs(t *trace.Trace, frames []Frame) []Input {
	inputs := inputsByMessage(t)
	if len(inputs) == 0 {
		inputs = inputsByDelivery(t)
	}
	if len(inputs) == 0 {
		return nil
	}
	slices.SortStableFunc(inputs, func(a, b Input) int { return cmp.Compare(a.Sent, b.Sent) })
	drawn := map[trace.ThreadID][]*Frame{}
	for i, frame := range frames {
		if frame.DoFrame != trace.NoSlice && !frame.Unfinished {
			drawn[t.SliceThread(frame.DoFrame)] = append(drawn[t.SliceThread(frame.DoFrame)], &frames[i])
		}
	}
	const longestVsync = 34e6 // a later frame is for something else
	for i, input := range inputs {
		own := drawn[input.Thread]
		next := sort.Search(len(own), func(i int) bool { return t.SliceSpan(own[i].DoFrame).End >= input.Handled })
		if next < len(own) && t.Slices.Start(own[next].DoFrame) <= input.Handled+longestVsync {
			inputs[i].Shown = max(own[next].Span.End, input.Handled)
		}
	}
	return inputs
}

// argument returns the value of KEY=VALUE in a slice's name.
func argument(name, key, ends string) string {
	_, value, _ := strings.Cut(name, key+"=")
	if end := strings.IndexAny(value, ends); end >= 0 {
		return value[:end]
	}
	return value
}

// inputsByMessage pairs the messages on an input channel, such as
// sendMessage(inputChannel=NAME (server), seq=0x1, type=MOTION).
func inputsByMessage(t *trace.Trace) (inputs []Input) {
	type key struct{ channel, sequence string }
	open := map[key]Input{}
	for _, id := range t.SlicesNamed(func(name string) bool {
		return strings.HasPrefix(name, "sendMessage(inputChannel=") || strings.HasPrefix(name, "receiveMessage(inputChannel=")
	}) {
		name, ts, thread := t.SliceName(id), t.Slices.Start(id), t.SliceThread(id)
		channel := strings.TrimSuffix(strings.TrimSuffix(argument(name, "inputChannel", ","), " (server)"), " (client)")
		k, isSent := key{channel, argument(name, " seq", ",)")}, strings.HasPrefix(name, "send")
		input, isOpen := open[k]
		switch kind := argument(name, " type", ",)"); kind {
		case "KEY", "MOTION", "0x0", "0x1":
			if isSent {
				open[k] = Input{Thread: trace.NoThread, IsKey: kind == "KEY" || kind == "0x0", Sent: ts}
			} else if isOpen {
				input.Thread, input.Received = thread, ts
				open[k] = input
			}
		case "FINISHED", "0x2":
			if input.Handled = ts; isSent && isOpen && input.Thread != trace.NoThread {
				inputs = append(inputs, input)
				delete(open, k)
			}
		}
	}
	return inputs
}

// inputsByDelivery reads "deliverInputEvent src=0x1002 eventTimeNano=TIME id=ID".
func inputsByDelivery(t *trace.Trace) (inputs []Input) {
	const longestWait, buttonSource = 30e9, 1
	for _, id := range t.SlicesNamed(func(name string) bool { return strings.HasPrefix(name, "deliverInputEvent src=") }) {
		name, slice := t.SliceName(id), t.Slices.At(id)
		happened, err := strconv.ParseInt(argument(name, "eventTimeNano", " "), 10, 64)
		source, _ := strconv.ParseInt(argument(name, "src", " "), 0, 64)
		if t.FromMonotonic != nil {
			happened = t.FromMonotonic(happened)
		}
		if wait := slice.TS - happened; err == nil && wait >= 0 && wait < longestWait && slice.Dur >= 0 && t.SliceThread(id) != trace.NoThread {
			inputs = append(inputs, Input{t.SliceThread(id), source&buttonSource != 0, happened, slice.TS, slice.TS + slice.Dur, 0})
		}
	}
	return inputs
}
