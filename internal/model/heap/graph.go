// Package heap is a Java heap's objects and references, and what retains what. It knows no file format.
package heap

import (
	"iter"
	"slices"
	"strings"
)

type (
	// ObjectID is an object's place in its graph.
	ObjectID int32
	// ClassID is a row of Classes.
	ClassID int32
	// FieldID is a row of Fields or, if negative, an element of an array.
	FieldID int32
)

// Values that are no object, class or field.
const (
	Null    ObjectID = -1
	isTrue  ObjectID = -2 // a boolean's value, or that of a Flag
	NoClass ClassID  = -1
)

// Element is the FieldID of an array's element.
func Element(index int) FieldID { return FieldID(-1 - index) }

// Class is the type of some objects. A class's own object has a type of its own, java.lang.Class<NAME>.
type Class struct {
	Name  string
	Super ClassID
	// Size is that of an instance for which the dump gives none.
	Size int64
	// Fields are its own reference fields, for instances that list their references without names.
	Fields []FieldID
	// Kind and Location, the file that it came from, are known only in Perfetto's dumps.
	Kind     string
	Location uint64
}

// ClassObjectName is the name of the type of a class's own object.
func ClassObjectName(class string) string { return "java.lang.Class<" + class + ">" }

// DescribedClass returns NAME of java.lang.Class<NAME>.
func DescribedClass(name string) (class string, ok bool) {
	class, ok = strings.CutPrefix(name, "java.lang.Class<")
	return strings.TrimSuffix(class, ">"), ok
}

// Field is a field of a class.
type Field struct{ Class, Name string }

// String gives its full name.
func (f Field) String() string { return strings.TrimPrefix(f.Class+"."+f.Name, ".") }

// Reference is a field's value.
type Reference struct {
	Field FieldID
	To    ObjectID
}

// RootKind says why the runtime keeps an object. The values are those of Perfetto's HeapGraphRoot.
type RootKind uint8

// The kinds of root.
const (
	UnknownRoot RootKind = iota
	JNIGlobal
	JNILocal
	JavaFrame
	NativeStack
	StickyClass
	ThreadBlock
	MonitorUsed
	ThreadObject
	InternedString
	Finalizing
	Debugger
	ReferenceCleanup
	VMInternal
	JNIMonitor
	// SoftRoot stands for the soft references through which alone an object is reached.
	SoftRoot
)

func (k RootKind) String() string {
	return [...]string{
		"an unknown root", "a JNI global reference", "a JNI local reference", "a local variable", "a native stack", "a system class",
		"a thread block", "a lock in use", "a thread", "the interned strings", "the finalizer", "a debugger", "the reference queue",
		"the runtime", "a JNI lock", "soft references",
	}[min(k, SoftRoot)]
}

// Root is an object that the runtime keeps.
type Root struct {
	Object ObjectID
	Kind   RootKind
	// Thread is the object of the one whose stack holds it, or Null.
	Thread ObjectID
}

// object is 12 bytes, since a dump has millions.
type object struct {
	class ClassID
	size  uint32
	// end is where its references end, and the next object's begin.
	end int32
}

// Graph is one dump. It never changes, and is safe for concurrent use.
type Graph struct {
	Classes []Class
	Fields  []Field
	Roots   []Root
	// FieldTypes and Locations name the types of fields and the files of classes, where the dump does.
	FieldTypes map[FieldID]string
	Locations  map[uint64]string
	// HasValues says that the dump has the values of primitive fields.
	HasValues bool

	spaces     []space
	objects    []object
	references []Reference
	native     map[ObjectID]int64
	numbers    map[ObjectID]int64
	// threadNames is by a thread's object. It has the only text that is kept from the heap.
	threadNames map[ObjectID]string
}

// Len is the number of objects, garbage included.
func (g *Graph) Len() int { return len(g.objects) }

// ClassOf returns an object's class.
func (g *Graph) ClassOf(o ObjectID) ClassID { return g.objects[o].class }

// ClassName returns the name of an object's class.
func (g *Graph) ClassName(o ObjectID) string { return g.Classes[g.ClassOf(o)].Name }

// Size is what an object takes on the Java heap.
func (g *Graph) Size(o ObjectID) int64 { return int64(g.objects[o].size) }

// NativeSize is the native memory that is freed with an object.
func (g *Graph) NativeSize(o ObjectID) int64 { return g.native[o] }

// References lists an object's fields. Those with a negative To refer to no object.
func (g *Graph) References(o ObjectID) []Reference {
	if o == 0 {
		return g.references[:g.objects[0].end]
	}
	return g.references[g.objects[o-1].end:g.objects[o].end]
}

// value returns Null for an object that lacks the field, and for Null.
func (g *Graph) value(o ObjectID, class, name string) ObjectID {
	if o < 0 {
		return Null
	}
	for _, r := range g.References(o) {
		if r.Field >= 0 && g.Fields[r.Field] == (Field{class, name}) {
			return r.To
		}
	}
	return Null
}

// lineage visits a class and those above it. It ends even if a damaged dump has them in a circle.
func (g *Graph) lineage(id ClassID) iter.Seq[*Class] {
	const deepest = 100
	return func(yield func(*Class) bool) {
		for depth := 0; id != NoClass && depth < deepest && yield(&g.Classes[id]); depth++ {
			id = g.Classes[id].Super
		}
	}
}

// extending gives, for each class, the nearest of the named ones that it is or extends, or "".
func (g *Graph) extending(names ...string) []string {
	bases := make([]string, len(g.Classes))
	for id := range g.Classes {
		for class := range g.lineage(ClassID(id)) {
			if slices.Contains(names, class.Name) {
				bases[id] = class.Name
				break
			}
		}
	}
	return bases
}

// Names restores obfuscated names.
type Names interface {
	Class(name string) string
	Field(class, name string) string
}

// Restored returns the same graph with other names.
func (g *Graph) Restored(names Names) *Graph {
	restored := *g
	restored.Classes, restored.Fields = slices.Clone(g.Classes), slices.Clone(g.Fields)
	for i, class := range g.Classes {
		if described, ok := DescribedClass(class.Name); ok {
			restored.Classes[i].Name = ClassObjectName(names.Class(described))
		} else {
			restored.Classes[i].Name = names.Class(class.Name)
		}
	}
	for i, field := range g.Fields {
		restored.Fields[i] = Field{names.Class(field.Class), names.Field(field.Class, field.Name)}
	}
	return &restored
}
