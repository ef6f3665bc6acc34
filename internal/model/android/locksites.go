package android

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/model/r8"
)

// Site restores a method and its source, and drops the method's types. The mapping may be nil.
func Site(mapping *r8.Mapping, method, source string) (shortMethod, restoredSource string) {
	if method == "" {
		return "", ""
	}
	method, source = mapping.Site(method, source)
	var candidates []string
	for candidate := range strings.SplitSeq(method, " | ") {
		candidates = append(candidates, ShortMethod(candidate))
	}
	// ART prints an unknown file as nothing, and an unknown line as -1 or, in native code, -2.
	if file, line, _ := strings.Cut(source, ":"); file == "" || strings.HasPrefix(line, "-") {
		source = file
	}
	return strings.Join(slices.Compact(candidates), " | "), source
}

// Place gives a method without its package, and its source: "Cache.load (Cache.java:12)".
func Place(method, source string) string {
	var names []string
	for candidate := range strings.SplitSeq(method, " | ") {
		parts := strings.Split(candidate, ".")
		names = append(names, strings.Join(parts[max(0, len(parts)-2):], "."))
	}
	if source == "" {
		return strings.Join(names, " | ")
	}
	return strings.Join(names, " | ") + " (" + source + ")"
}

// Place says where a monitor was held or, failing that, wanted. It is "" if the wait names neither.
func (c *Contention) Place(mapping *r8.Mapping) string {
	if c.OwnerMethod != "" {
		return Place(Site(mapping, c.OwnerMethod, c.OwnerSource))
	}
	return Place(Site(mapping, c.WaiterMethod, c.WaiterSource))
}
