package r8

import (
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// members is what a class's block says about its source file, its methods and its fields.
type members struct {
	sourceFile  string
	synthesized bool
	methods     map[string][]*codeRange // by obfuscated name
	fields      map[string]string       // the same
}

// codeRange is a run of lines in a compiled method, with the source that they came from.
type codeRange struct {
	// first and last bound the compiled lines. Without them the range is the whole method.
	first, last int
	bounded     bool
	// origins has several entries where R8 inlined calls: innermost first, the method itself last.
	origins []origin
	// residual is the compiled method's descriptor, where R8 changed its parameters.
	residual string
}

// origin is a method of the source code.
type origin struct {
	result, class, name string
	parameters          string // joined by bare commas
	first, last         int    // source lines; both -1 when they equal the compiled ones
	synthesized         bool
}

func (c *class) parsed() *members {
	c.parse.Do(func() { c.members = parseMembers(c.original, c.body) })
	return &c.members
}

func parseMembers(className, body string) members {
	m := members{methods: map[string][]*codeRange{}, fields: map[string]string{}}
	var latest *codeRange
	var latestName string
	inHeader := true
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if comment, ok := strings.CutPrefix(line, "#"); ok {
			m.applyComment(comment, inHeader, latest)
			continue
		}
		declaration, name, ok := cutArrow(line)
		if !ok {
			continue
		}
		inHeader = false
		r, ok := parseMethod(className, declaration)
		switch {
		case !ok: // a field, after its type and perhaps the class that it was moved from
			latest, m.fields[name] = nil, declaration[strings.LastIndexAny(declaration, " .")+1:]
		case latest != nil && name == latestName && r.isCallerOf(latest):
			latest.origins = append(latest.origins, r.origins...)
		default:
			latest, latestName = r, name
			m.methods[name] = append(m.methods[name], r)
		}
	}
	return m
}

// isCallerOf reports whether r continues the inlined calls of the entry above it. ProGuard also
// repeats a range for overloads that share a line, but gives those no source line.
func (r *codeRange) isCallerOf(above *codeRange) bool {
	return r.bounded && above.bounded && r.first == above.first && r.last == above.last && r.origins[0].first >= 0
}

// applyComment takes in the JSON that R8 puts in a comment below the line that it describes.
func (m *members) applyComment(comment string, inHeader bool, latest *codeRange) {
	var note struct{ ID, FileName, Signature string }
	// R8's own documentation quotes these with apostrophes.
	if json.Unmarshal([]byte(strings.ReplaceAll(comment, "'", `"`)), &note) != nil {
		return
	}
	switch id := strings.TrimPrefix(note.ID, "com.android.tools.r8."); {
	case id == "sourceFile":
		m.sourceFile = note.FileName
	case strings.HasPrefix(id, "synthesized") && inHeader:
		m.synthesized = true
	case strings.HasPrefix(id, "synthesized") && latest != nil:
		latest.origins[len(latest.origins)-1].synthesized = true
	case id == "residualsignature" && latest != nil:
		latest.residual = note.Signature
	}
}

// parseMethod reads "[first:last:]result [class.]name(parameters)[:first[:last]]".
func parseMethod(className, declaration string) (*codeRange, bool) {
	head, rest, opened := strings.Cut(declaration, "(")
	parameters, tail, closed := strings.Cut(rest, ")")
	if !opened || !closed {
		return nil, false
	}
	r := &codeRange{}
	if colon := strings.LastIndexByte(head, ':'); colon >= 0 {
		r.first, r.last, r.bounded = parseLines(head[:colon])
		head = head[colon+1:]
	}
	words := strings.Fields(head)
	if len(words) != 2 {
		return nil, false
	}
	o := origin{result: words[0], class: className, name: words[1], parameters: strings.ReplaceAll(parameters, " ", "")}
	if dot := strings.LastIndexByte(o.name, '.'); dot >= 0 {
		o.class, o.name = o.name[:dot], o.name[dot+1:]
	}
	o.first, o.last, _ = parseLines(strings.TrimPrefix(tail, ":"))
	r.origins = []origin{o}
	return r, true
}

// parseLines reads "7" or "7:9".
func parseLines(text string) (first, last int, ok bool) {
	from, to, isRange := strings.Cut(text, ":")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	if errFirst != nil || errLast != nil {
		return -1, -1, false
	}
	return first, last, true
}

// method returns the compiled method that the range belongs to.
func (r *codeRange) method() origin {
	return r.origins[len(r.origins)-1]
}

// sourceLine translates a compiled line within r to o's source.
func (r *codeRange) sourceLine(o origin, line int) int {
	switch {
	case o.first < 0:
		return line
	case r.bounded && o.last-o.first == r.last-r.first:
		return o.first + line - r.first
	}
	return o.first
}

var primitiveTypes = map[byte]string{
	'Z': "boolean", 'B': "byte", 'C': "char", 'S': "short", 'I': "int", 'J': "long", 'F': "float", 'D': "double",
	'V': "void",
}

// descriptorTypes turns "I[La/b;" into "int" and "a.b[]".
func descriptorTypes(descriptors string) (types []string) {
	for rest := descriptors; rest != ""; {
		element := strings.TrimLeft(rest, "[")
		if element == "" {
			break
		}
		brackets := strings.Repeat("[]", len(rest)-len(element))
		name := primitiveTypes[element[0]]
		if rest = element[1:]; element[0] == 'L' {
			name, rest, _ = strings.Cut(rest, ";")
		}
		types = append(types, strings.ReplaceAll(name, "/", ".")+brackets)
	}
	return types
}
