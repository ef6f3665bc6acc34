package blame

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/diagnose/evidence"
	"github.com/capture/capture/internal/model/android"
)

// BaselineProfileAdvice is for time spent loading and verifying classes.
const BaselineProfileAdvice = "Add a baseline profile, so that ART prepares these classes at install time."

// Advice says what to try about time for which a user waited, or is "" if its cause implies nothing.
func (b Blamer) Advice(breakdown Breakdown) string {
	if len(breakdown.Slices) == 0 {
		return ""
	}
	top := breakdown.Slices[0]
	if wait := breakdown.MainWait(); wait != nil {
		return WaitAdvice(*wait)
	}
	if len(breakdown.Waits) > 0 && breakdown.Waits[0].In == top.Name && breakdown.Waits[0].Dur >= top.Self/2 {
		return WaitAdvice(breakdown.Waits[0])
	}
	if top.Self < breakdown.total()/4 {
		return "" // no one thing stands out
	}
	if top.Name != NoSliceName && !android.IsFramePhase(top.Name) {
		return workAdvice(top)
	}
	if function := breakdown.HottestFunction(); function != "" {
		return fmt.Sprintf("Make %s cheaper, or move it to a background thread.", function)
	}
	if breakdown.States == nil && len(breakdown.Slices) == 1 && top.Name == NoSliceName {
		return "" // nothing shows that the thread ran at all
	}
	return "To see what ran, put Trace.beginSection around that code" +
		prose.After(", or ", b.Evidence.HowToRecord(evidence.CPUSamples)) + "."
}

// WaitAdvice says what to try about a wait of a thread that a user waits for, or is "".
func WaitAdvice(wait Wait) string {
	var last Link
	if len(wait.Chain) > 0 {
		last = wait.Chain[len(wait.Chain)-1]
	}
	switch wait.Kind {
	case WaitLock:
		if last.Deadlocked {
			return "Take these locks in the same order on every thread."
		}
		return "Hold the lock only to hand over the result, and do the slow work outside it."
	case WaitBinder:
		return "Cache the answer, or make the call from a background thread."
	case WaitGC:
		return "Allocate less on this path; --only gc shows who does."
	case WaitIO:
		return "Read and write on a background thread, and batch the writes."
	case WaitTimer:
		return "Replace the sleep or timed wait with a callback."
	case WaitCPU:
		return "Run less at the same time, or lower the priority of what competes for the CPU."
	case WaitThread:
		if len(wait.Chain) == 0 || last.Uncertain {
			return ""
		}
		if wait.Chain[0].Thread == android.RenderThread {
			return knownWorkAdvice(last.Slice)
		}
		return "Start that work earlier, or take its result in a callback instead of waiting for it."
	}
	return ""
}

func workAdvice(share SliceShare) string {
	switch advice := knownWorkAdvice(share.Name); {
	case advice != "":
		return advice
	case share.Thread == android.RenderThread:
		return "Draw less: fewer layers, simpler paths and smaller bitmaps."
	}
	return "Do less in " + share.Name + ": cache its result, split it up, or move it to a background thread."
}

// knownWorkAdvice is for the slices of the framework, which an app cannot change but can ask less of.
func knownWorkAdvice(name string) string {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch {
	case android.Composable(name) != "", has("Compose:recompose", "Recomposer:"):
		return "Recompose less: pass stable parameters, give list items keys, and read state as late as possible."
	case name == "class loading", name == "class verification":
		return BaselineProfileAdvice
	case name == "inflate", has("RV CreateView", "RV onCreateViewHolder"):
		return "Inflate less: reuse views, flatten the layout, or defer parts with ViewStub."
	case has("decodeBitmap", "ImageDecoder", "Decoding "):
		return "Decode images on a background thread, at the size at which they are shown."
	case has("driver_link_program", "driver_compile_shader", "shader_compile", "cache_miss"):
		return "Shaders are compiled on first use; measure a second run before changing anything."
	case name == "measure", name == "layout", has("AndroidOwner:measureAndLayout", "AndroidOwner:onMeasure"):
		return "Flatten the layout, and avoid asking for a new one in every frame."
	}
	return ""
}
