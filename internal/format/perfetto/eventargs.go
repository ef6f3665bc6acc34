package perfetto

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/model/trace/lookup"
)

// maxArgumentDepth bounds the nesting of arguments.
const maxArgumentDepth = 16

// eventArguments flattens what a track event says of its slice into arguments such as debug.list[0].name.
type eventArguments struct {
	*importer
	tables *internTables
	slice  trace.SliceID
}

// arrayKey names one of a slice's arrays, which its end may add to.
type arrayKey struct {
	slice trace.SliceID
	key   string
}

func (a eventArguments) addAll(m *message, e *event, writer *descriptor) {
	legacy := m.message(eventLegacy)
	if e.flag&isAsync != 0 {
		a.add("legacy_trace_source_id", trace.IntArg, idOf(&legacy))
	}
	a.addTyped(m)
	for annotation := range each(m.data, eventAnnotations) {
		a.addAnnotation("debug", annotation, 0)
	}
	// A slice off any thread names the thread that began it, unless that is of another process than its track.
	if track := a.Trace.Tracks[a.Trace.Slices.Track(a.slice)]; writer.root == trace.ThreadScope && track.Scope != trace.ThreadScope && e.flag&^isAsync != endEvent {
		if a.resolve(writer); track.Scope == trace.GlobalScope || m.has(eventLegacy) || a.Trace.Processes[track.Process].PID == writer.pid {
			a.add("legacy_event.passthrough_utid", trace.UintArg, int64(writer.owner))
		}
	}
	if phase := rune(legacy.uint(legacyPhase)); strings.ContainsRune("STpR", phase) {
		a.addText("legacy_event.phase", string(phase))
	}
}

func (a eventArguments) add(key string, kind trace.ArgKind, value int64) {
	a.Args.Add(a.slice, trace.Arg{Key: a.Intern(key), Kind: kind, Number: value})
}

func (a eventArguments) addText(key, text string) { a.add(key, trace.TextArg, int64(a.Intern(text))) }

// nextElement returns the key of one more element of an array.
func (a eventArguments) nextElement(key string) string {
	lengths, array := &a.trackEvents.arrayLengths, arrayKey{a.slice, key}
	lookup.Put(lengths, array, (*lengths)[array]+1)
	return key + "[" + strconv.Itoa((*lengths)[array]-1) + "]"
}

// plainName keeps a name from reading as a path.
var plainName = strings.NewReplacer(".", "_", "[", "_", "]", "_")

func (a eventArguments) addAnnotation(key string, annotation []byte, depth int) {
	const nameID, text, nested, json, name, entries, elements, typed, textID = 1, 6, 8, 9, 10, 11, 12, 14, 17
	m := parse(annotation)
	if m.has(nameID) {
		key += "." + plainName.Replace(string(a.tables.bytes(internedArgumentNames, m.uint(nameID))))
	} else if m.has(name) {
		key += "." + plainName.Replace(m.text(name))
	}
	for number, kind := range []trace.ArgKind{trace.BoolArg, trace.UintArg, trace.IntArg, trace.RealArg, trace.TextArg, trace.PointerArg} {
		if number := uint(number + 2); m.has(number) && number != text {
			a.add(key, kind, m.int(number))
		}
	}
	switch {
	case m.has(text):
		a.addText(key, m.text(text))
	case m.has(textID):
		a.add(key, trace.TextArg, int64(a.tables.stringID(a.Builder, internedArgumentValues, m.uint(textID))))
	case m.has(json) && jsontext.Value(m.bytes(json)).IsValid():
		a.addJSON(key, jsontext.NewDecoder(bytes.NewBuffer(m.bytes(json))), depth)
	case m.has(json):
		a.addText(key, m.text(json))
	case m.has(typed) || depth == maxArgumentDepth:
		a.Unread("debug annotations that are messages, or nested deeply", trace.ArgRows)
	case m.has(nested):
		a.addNested(key, m.bytes(nested), depth)
	default:
		for entry := range each(annotation, entries) {
			a.addAnnotation(key, entry, depth+1)
		}
		for element := range each(annotation, elements) {
			a.addAnnotation(a.nextElement(key), element, depth+1)
		}
	}
}

// addNested reads the older form of dictionaries and arrays.
func (a eventArguments) addNested(key string, value []byte, depth int) {
	const keys, entries, elements, integer, double, boolean, text = 2, 3, 4, 5, 6, 7, 8
	m, names := parse(value), slices.Collect(each(value, keys))
	for number, kind := range []trace.ArgKind{integer: trace.IntArg, double: trace.RealArg, boolean: trace.BoolArg} {
		if number >= integer && m.has(uint(number)) {
			a.add(key, kind, m.int(uint(number)))
		}
	}
	if m.has(text) {
		a.addText(key, m.text(text))
	}
	if depth == maxArgumentDepth {
		return
	}
	for i, entry := range slices.Collect(each(value, entries)) {
		if i < len(names) {
			a.addNested(key+"."+plainName.Replace(string(names[i])), entry, depth+1)
		}
	}
	for element := range each(value, elements) {
		a.addNested(a.nextElement(key), element, depth+1)
	}
}

// addJSON reads one value of valid JSON.
func (a eventArguments) addJSON(key string, d *jsontext.Decoder, depth int) {
	if depth > maxArgumentDepth {
		_ = d.SkipValue()
		return
	}
	switch token, _ := d.ReadToken(); token.Kind() {
	case '{':
		for d.PeekKind() == '"' {
			name, _ := d.ReadToken()
			a.addJSON(key+"."+name.String(), d, depth+1)
		}
		_, _ = d.ReadToken()
	case '[':
		for d.PeekKind() != ']' && d.PeekKind() != 0 {
			a.addJSON(a.nextElement(key), d, depth+1)
		}
		_, _ = d.ReadToken()
	case '"':
		a.addText(key, token.String())
	case 't', 'f':
		a.add(key, trace.BoolArg, int64(flagOf(token.Bool())))
	case '0':
		if whole, err := strconv.ParseInt(token.String(), 10, 64); err == nil {
			a.add(key, trace.IntArg, whole)
		} else {
			number, _ := strconv.ParseFloat(token.String(), 64)
			a.Args.Values(a.slice, trace.RealValue(key, number))
		}
	}
}
