package profile

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/anyof"
	"github.com/capture/capture/internal/model/r8"
	"github.com/capture/capture/internal/model/trace"
)

// siteFrames is how many frames of a stack a Site keeps.
const siteFrames = 5

// Site is the part of an allocation's stack that says who allocated.
type Site struct {
	// Allocator is the function that was called for native memory, such as "malloc".
	Allocator string
	// Frames are the innermost few, without the allocator and the runtime's glue. There is at least one.
	Frames []string
	// AppFrame is the innermost function of the app, however far out, or "".
	AppFrame string
}

// Sites reduces stacks to sites. It is not safe for concurrent use.
type Sites struct {
	t          *trace.Trace
	namer      namer
	frames     []siteFrame // by FrameID
	byCallsite map[trace.CallsiteID]*Site
	byText     map[string]*Site
}

// NewSites returns a Sites for a trace. The mapping may be nil.
func NewSites(t *trace.Trace, mapping *r8.Mapping) *Sites {
	return &Sites{t, namer{mapping: mapping}, make([]siteFrame, len(t.Frames)), map[trace.CallsiteID]*Site{}, map[string]*Site{}}
}

// Of returns the site of a stack, which must not be NoCallsite. Stacks that read the same get the same pointer.
func (s *Sites) Of(innermost trace.CallsiteID) *Site {
	if s.byCallsite[innermost] == nil {
		site := s.reduce(innermost)
		text := site.Allocator + "\x00" + site.AppFrame + "\x00" + strings.Join(site.Frames, "\x00")
		if s.byText[text] == nil {
			s.byText[text] = site
		}
		s.byCallsite[innermost] = s.byText[text]
	}
	return s.byCallsite[innermost]
}

func (s *Sites) reduce(innermost trace.CallsiteID) *Site {
	site := &Site{}
	for id := innermost; id != trace.NoCallsite && (site.AppFrame == "" || len(site.Frames) < siteFrames); id = s.t.Callsites[id].Parent {
		frame := s.t.Callsites[id].Frame
		switch f := s.describe(frame); {
		case len(site.Frames) == 0 && f.isAllocator:
			site.Allocator = f.name
		case !f.isGlue:
			if len(site.Frames) < siteFrames {
				site.Frames = append(site.Frames, f.name)
			}
			if site.AppFrame == "" && f.inApp {
				site.AppFrame = f.name
			}
		}
	}
	if len(site.Frames) == 0 {
		site.Frames = []string{s.describe(s.t.Callsites[innermost].Frame).name}
	}
	return site
}

// Waiter returns the function that chose to wait in a stack: the app's innermost, or else the innermost above
// the kernel and the C libraries. It is "" for a Looper that is idle, and for a stack too short to tell.
func (s *Sites) Waiter(innermost trace.CallsiteID) (function string, isIdle bool) {
	for id := innermost; id != trace.NoCallsite; id = s.t.Callsites[id].Parent {
		frame := s.t.Callsites[id].Frame
		switch f := s.describe(frame); {
		case strings.Contains(f.name, "Looper::poll") || strings.HasSuffix(f.name, "nativePollOnce"):
			return "", true
		case f.inApp:
			return f.name, false
		case function == "" && !f.isGlue && !isLowLevel(mappingOf(s.t, s.t.Frames[frame]).Name, f.name):
			function = f.name
		}
	}
	return function, false
}

type siteFrame struct {
	name                       string
	isAllocator, isGlue, inApp bool
}

func (s *Sites) describe(id trace.FrameID) siteFrame {
	if s.frames[id].name == "" {
		frame := s.t.Frames[id]
		name := s.namer.name(s.t, frame)
		s.frames[id] = siteFrame{name, isAllocator(name), isRuntimeGlue(name), kindOf(mappingOf(s.t, frame).Name, name) == kindApp}
	}
	return s.frames[id]
}

func isAllocator(name string) bool {
	return strings.HasPrefix(name, "operator new") ||
		slices.Contains([]string{"malloc", "calloc", "realloc", "reallocarray", "memalign", "posix_memalign", "aligned_alloc"}, name)
}

// isRuntimeGlue reports whether a function only carries a Java call or allocation through ART.
func isRuntimeGlue(name string) bool {
	return anyof.HasPrefix(name, "art_quick_", "art_jni_", "artQuick", "artAlloc", "artInterpreter", "nterp_", "Nterp",
		"ExecuteNterp", "Mterp", "mterp_", "ExecuteSwitchImpl", "art::interpreter::", "art::ArtMethod::Invoke",
		"art::gc::Heap::Alloc", "art::gc::Heap::JHP", "art::HeapSampler::", "art::mirror::")
}
