package r8

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxAlternatives bounds the candidates that one ambiguous name lists.
const maxAlternatives = 4

// Class restores a dotted class name, or an array of one.
func (m *Mapping) Class(name string) string {
	if m == nil {
		return name
	}
	element := strings.TrimRight(name, "[]")
	if c, ok := m.classes[element]; ok {
		return c.original + name[len(element):]
	}
	return name
}

// Field restores the name of a field of an obfuscated class.
func (m *Mapping) Field(class, name string) string {
	if m == nil || m.classes[class] == nil {
		return name
	}
	return cmp.Or(m.classes[class].parsed().fields[name], name)
}

// Method restores a method that comes without a line: a stack frame, "a.b.c", or a signature as ART
// prints it, "void a.b.c(a.d, int)". The result has the same form.
//
// R8 gives many methods of a class one name. Parameters tell them apart where there are any;
// the candidates that remain are joined by " | ". Without a line, code that was inlined counts as
// part of its caller.
func (m *Mapping) Method(name string) string {
	ref, ok := m.parseReference(name)
	if !ok {
		return name
	}
	return m.withoutLine(ref, m.candidates(ref))
}

// Overload is Method for a name, "a.b.c", that comes with its descriptor, "(ILa/d;)V", which tells it
// from its namesakes. The result is only a name. The descriptor may be "".
func (m *Mapping) Overload(name, descriptor string) string {
	ref, ok := m.parseReference(name)
	parameters, result, hasDescriptor := strings.Cut(strings.TrimPrefix(descriptor, "("), ")")
	if !ok || !hasDescriptor {
		return m.Method(name)
	}
	signed := ref
	signed.hasSignature, signed.parameters = true, descriptorTypes(parameters)
	signed.result = strings.Join(descriptorTypes(result), "")
	return m.withoutLine(ref, m.candidates(signed))
}

// Site restores a place in the code as monitor contention gives it: a method, in either form that
// Method takes, and "File.java:12". Where the line lies in inlined code, it names the inlined
// method. Where the line settles nothing, the source has no line.
func (m *Mapping) Site(method, source string) (restoredMethod, restoredSource string) {
	ref, ok := m.parseReference(method)
	if !ok {
		return method, source
	}
	file, line := splitSource(source)
	candidates := m.candidates(ref)
	var methods, sources []string
	for _, r := range rangesAt(candidates, line) {
		o := r.origins[0]
		methods = append(methods, ref.format(o))
		sources = append(sources, joinSource(m.sourceFile(o.class, ref, file), r.sourceLine(o, line)))
	}
	if len(methods) > 0 {
		return alternatives(methods), alternatives(sources)
	}
	if len(candidates) > 0 {
		line = 0
	}
	return m.withoutLine(ref, candidates), joinSource(m.sourceFile(ref.class.original, ref, file), line)
}

// reference is a compiled method as a trace names it.
type reference struct {
	class           *class
	className, name string
	hasSignature    bool
	result          string
	parameters      []string
	suffix          string // such as " [DEDUPED]"
}

func (m *Mapping) parseReference(text string) (reference, bool) {
	var ref reference
	if m == nil {
		return ref, false
	}
	qualified, rest, opened := strings.Cut(text, "(")
	if opened {
		parameters, suffix, closed := strings.Cut(rest, ")")
		if !closed {
			return ref, false
		}
		ref.hasSignature, ref.suffix = true, suffix
		ref.parameters = strings.FieldsFunc(parameters, func(r rune) bool { return r == ',' || r == ' ' })
		if result, name, ok := strings.Cut(qualified, " "); ok {
			ref.result, qualified = result, name
		}
	} else if space := strings.IndexByte(qualified, ' '); space >= 0 {
		qualified, ref.suffix = qualified[:space], qualified[space:]
	}
	dot := strings.LastIndexByte(qualified, '.')
	if dot < 0 {
		return ref, false
	}
	ref.className, ref.name = qualified[:dot], qualified[dot+1:]
	ref.class = m.classes[ref.className]
	return ref, ref.class != nil
}

// format prints o in the form in which the reference came.
func (ref reference) format(o origin) string {
	text := o.class + "." + o.name
	if ref.hasSignature {
		text += "(" + strings.ReplaceAll(o.parameters, ",", ", ") + ")"
	}
	if ref.result != "" {
		text = o.result + " " + text
	}
	return text
}

// candidates returns the code of every method that ref may mean.
func (m *Mapping) candidates(ref reference) []*codeRange {
	all := ref.class.parsed().methods[ref.name]
	if !ref.hasSignature {
		return all
	}
	// R8 states a method's residual signature only under its first range.
	residuals := map[string]string{}
	for _, r := range all {
		if r.residual != "" {
			residuals[ref.format(r.method())] = r.residual
		}
	}
	restored := m.restoreTypes(ref.parameters)
	sameParameters := keep(all, func(r *codeRange) bool {
		if residual, ok := residuals[ref.format(r.method())]; ok {
			parameters, _, _ := strings.Cut(strings.TrimPrefix(residual, "("), ")")
			return slices.Equal(descriptorTypes(parameters), ref.parameters)
		}
		return r.method().parameters == restored
	})
	return keep(sameParameters, func(r *codeRange) bool {
		if _, result, ok := strings.Cut(residuals[ref.format(r.method())], ")"); ok {
			return slices.Contains(descriptorTypes(result), ref.result)
		}
		return r.method().result == m.Class(ref.result)
	})
}

// keep narrows ranges to those that match, unless none does: older versions of R8 change
// signatures without saying so.
func keep(ranges []*codeRange, matches func(*codeRange) bool) []*codeRange {
	kept := slices.DeleteFunc(slices.Clone(ranges), func(r *codeRange) bool { return !matches(r) })
	if len(kept) == 0 {
		return ranges
	}
	return kept
}

func rangesAt(ranges []*codeRange, line int) []*codeRange {
	var holding, unbounded []*codeRange
	for _, r := range ranges {
		switch {
		case line < 0:
		case !r.bounded:
			unbounded = append(unbounded, r)
		case r.first <= line && line <= r.last:
			holding = append(holding, r)
		}
	}
	if len(holding) > 0 {
		return holding
	}
	return unbounded
}

func (m *Mapping) withoutLine(ref reference, candidates []*codeRange) string {
	if len(candidates) == 0 { // the method kept its name
		return ref.format(origin{
			result: m.Class(ref.result), class: ref.class.original, name: ref.name, parameters: m.restoreTypes(ref.parameters),
		}) + ref.suffix
	}
	var written, generated []string
	for _, r := range candidates {
		if o, ok := r.writtenMethod(ref.class); ok {
			written = append(written, ref.format(o))
		} else {
			generated = append(generated, ref.format(o))
		}
	}
	// A generated method that holds anyone's code is known by that code.
	if len(written) == 0 {
		written = generated
	}
	return alternatives(written) + ref.suffix
}

// writtenMethod returns the outermost method of r that is in the source code, looking through a
// lambda's or bridge's wrapper. It returns the wrapper and false when there is none.
func (r *codeRange) writtenMethod(c *class) (origin, bool) {
	for _, o := range slices.Backward(r.origins) {
		if !o.synthesized && (!c.parsed().synthesized || o.class != c.original) {
			return o, true
		}
	}
	return r.method(), false
}

func (m *Mapping) restoreTypes(types []string) string {
	restored := make([]string, len(types))
	for i, name := range types {
		restored[i] = m.Class(name)
	}
	return strings.Join(restored, ",")
}

// sourceFile names the file of an original class. R8 replaces the one in the trace by a placeholder.
func (m *Mapping) sourceFile(className string, ref reference, traced string) string {
	if c, ok := m.byOriginal[className]; ok && c.parsed().sourceFile != "" {
		return c.parsed().sourceFile
	}
	if className == ref.class.original && (strings.HasSuffix(traced, ".java") || strings.HasSuffix(traced, ".kt")) {
		return traced
	}
	// The language is unknown, so the file is named without an extension.
	outer, _, _ := strings.Cut(className[strings.LastIndexByte(className, '.')+1:], "$")
	return outer
}

func splitSource(source string) (file string, line int) {
	colon := strings.LastIndexByte(source, ':')
	line, err := strconv.Atoi(source[colon+1:])
	if colon < 0 || err != nil {
		return source, -1
	}
	return source[:colon], line
}

func joinSource(file string, line int) string {
	if line <= 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

func alternatives(names []string) string {
	slices.Sort(names)
	names = slices.Compact(names)
	if extra := len(names) - maxAlternatives; extra > 1 {
		names = append(names[:maxAlternatives], fmt.Sprintf("%d more", extra))
	}
	return strings.Join(names, " | ")
}
