package heap

import "sort"

// space is a run of objects in one of the runtime's heaps.
type space struct {
	first ObjectID
	name  string
}

// StartSpace says which heap the object that EndObject will add is in, and so are those that follow.
func (b *Builder) StartSpace(name string) {
	b.spaces = append(b.spaces, space{ObjectID(b.pending.length), name})
}

// Space names an object's heap, if the dump does.
func (g *Graph) Space(o ObjectID) string {
	if n := sort.Search(len(g.spaces), func(i int) bool { return g.spaces[i].first > o }); n > 0 {
		return g.spaces[n-1].name
	}
	return ""
}

// Supers has each class's superclass. Android 11 gives it only as a field of the class's own object.
func (g *Graph) Supers() []ClassID {
	type origin struct {
		name     string
		location uint64
	}
	supers, byOrigin := make([]ClassID, len(g.Classes)), map[origin]ClassID{}
	for id, class := range g.Classes {
		supers[id], byOrigin[origin{class.Name, class.Location}] = class.Super, ClassID(id)
	}
	described := func(o ObjectID) (id ClassID, ok bool) {
		if o >= 0 {
			name, isClass := DescribedClass(g.ClassName(o))
			id, ok = byOrigin[origin{name, g.Classes[g.ClassOf(o)].Location}]
			ok = ok && isClass
		}
		return id, ok
	}
	for o := range ObjectID(g.Len()) {
		if super, ok := described(g.value(o, "java.lang.Class", "superClass")); ok {
			if class, ok := described(o); ok && supers[class] == NoClass {
				supers[class] = super
			}
		}
	}
	return supers
}

// RestoredIn is Restored for the classes of some files only, since two apps in one process may use one name.
func (g *Graph) RestoredIn(names Names, isCovered func(location string) bool) *Graph {
	restored, covered := g.Restored(names), map[string]bool{}
	for i, class := range g.Classes {
		isOwn := isCovered(g.Locations[class.Location])
		if covered[class.Name] = covered[class.Name] || isOwn; !isOwn {
			restored.Classes[i] = class
		}
	}
	for i, field := range g.Fields {
		if isOwn, isKnown := covered[field.Class]; isKnown && !isOwn {
			restored.Fields[i] = field
		}
	}
	return restored
}
