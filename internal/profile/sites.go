package profile

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/r8"
	"github.com/capture/capture/internal/trace"
)

// siteFrames is how many frames of a stack a Site keeps, before the app's own.
const siteFrames = 5

// Site is the part of an allocation's stack that says who allocated.
type Site struct {
	// Allocator is the function that was called for native memory, such as "malloc".
	Allocator string
	// Frames are innermost first, without the allocator and the runtime's glue. "…" stands for
	// those between the innermost few and the nearest frame of the app.
	Frames []string
}

// Sites reduces stacks to sites. It is not safe for concurrent use.
type Sites struct {
	t          *trace.Trace
	namer      namer
	names      []string // by FrameID
	byCallsite map[trace.CallsiteID]*Site
	byText     map[string]*Site
}

// NewSites returns a Sites for a trace. The mapping may be nil.
func NewSites(t *trace.Trace, mapping *r8.Mapping) *Sites {
	return &Sites{t, namer{mapping: mapping}, make([]string, len(t.Frames)), map[trace.CallsiteID]*Site{}, map[string]*Site{}}
}

// Of returns the site of a stack. Stacks that read the same get the same pointer.
func (s *Sites) Of(innermost trace.CallsiteID) *Site {
	if s.byCallsite[innermost] == nil {
		site := s.reduce(innermost)
		text := site.Allocator + "\x00" + strings.Join(site.Frames, "\x00")
		if s.byText[text] == nil {
			s.byText[text] = site
		}
		s.byCallsite[innermost] = s.byText[text]
	}
	return s.byCallsite[innermost]
}

func (s *Sites) reduce(innermost trace.CallsiteID) *Site {
	site := &Site{}
	var reachedApp, skipped bool
	for id := innermost; id != trace.NoCallsite && (!reachedApp || len(site.Frames) < siteFrames); id = s.t.Callsites[id].Parent {
		frame := s.t.Callsites[id].Frame
		inApp := kindOf(mappingOf(s.t, s.t.Frames[frame]).Name) == kindApp
		if len(site.Frames) >= siteFrames && !inApp {
			skipped = true
			continue
		}
		switch name := s.name(frame); {
		case len(site.Frames) == 0 && isAllocator(name):
			site.Allocator = name
		case isRuntimeGlue(name):
		default:
			if skipped {
				site.Frames = append(site.Frames, "…")
			}
			site.Frames, reachedApp = append(site.Frames, name), reachedApp || inApp
		}
	}
	if len(site.Frames) == 0 && innermost != trace.NoCallsite {
		site.Frames = []string{s.name(s.t.Callsites[innermost].Frame)}
	}
	return site
}

func (s *Sites) name(frame trace.FrameID) string {
	if s.names[frame] == "" {
		s.names[frame] = s.namer.name(s.t, s.t.Frames[frame])
	}
	return s.names[frame]
}

func isAllocator(name string) bool {
	return strings.HasPrefix(name, "operator new") ||
		slices.Contains([]string{"malloc", "calloc", "realloc", "reallocarray", "memalign", "posix_memalign", "aligned_alloc"}, name)
}

// isRuntimeGlue reports whether a function only carries a Java call or allocation through ART.
func isRuntimeGlue(name string) bool {
	return slices.ContainsFunc([]string{
		"art_quick_", "art_jni_", "artQuick", "artAlloc", "artInterpreter", "nterp_", "Nterp", "ExecuteNterp", "Mterp", "mterp_",
		"ExecuteSwitchImpl", "art::interpreter::", "art::ArtMethod::Invoke", "art::gc::Heap::Alloc", "art::gc::Heap::JHP", "art::HeapSampler::",
		"art::mirror::",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// InApp reports whether the function is in code that came with an app rather than the system.
func (f *Function) InApp() bool { return kindOf(f.file()) == kindApp }
