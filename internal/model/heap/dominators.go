package heap

// vertex numbers an object in the order of a depth-first search. 0 is a root above all the roots.
type vertex int32

// search is a depth-first search of the references that retain. It uses no recursion, since a linked
// list makes it millions deep.
type search struct {
	objects []ObjectID // by vertex
	parents []vertex
	// sources has the vertices that refer to each, from starts[v] to starts[v+1].
	starts  []int32
	sources []vertex
}

func (r *Retention) search() *search {
	n := len(r.reached) + 1
	s := &search{objects: append(make([]ObjectID, 0, n), Null), parents: make([]vertex, 1, n), starts: make([]int32, n+2)}
	numbers, followed := make([]vertex, r.Len()), make([]int32, n)
	enter := func(o ObjectID, parent vertex) vertex {
		numbers[o], s.objects, s.parents = vertex(len(s.objects)), append(s.objects, o), append(s.parents, parent)
		return numbers[o]
	}
	var roots []ObjectID
	for _, root := range r.reached {
		if r.parents[root] >= 0 {
			continue
		}
		if roots = append(roots, root); numbers[root] != 0 {
			continue
		}
		for v := enter(root, 0); v != 0; {
			references := r.References(s.objects[v])
			if int(followed[v]) == len(references) {
				v = s.parents[v]
				continue
			}
			reference := references[followed[v]]
			if followed[v]++; r.retains(s.objects[v], reference) && numbers[reference.To] == 0 {
				v = enter(reference.To, v)
			}
		}
	}
	eachEdge := func(visit func(from, to vertex)) {
		for _, root := range roots {
			visit(0, numbers[root])
		}
		for o, from := range numbers {
			for _, reference := range r.References(ObjectID(o)) {
				if from != 0 && r.retains(ObjectID(o), reference) {
					visit(from, numbers[reference.To])
				}
			}
		}
	}
	eachEdge(func(_, to vertex) { s.starts[to+2]++ })
	for v := 1; v < len(s.starts); v++ {
		s.starts[v] += s.starts[v-1]
	}
	s.sources = make([]vertex, s.starts[n+1])
	eachEdge(func(from, to vertex) {
		s.sources[s.starts[to+1]] = from
		s.starts[to+1]++
	})
	return s
}

// forest is that of Lengauer and Tarjan's algorithm, with path compression.
type forest struct {
	// ancestors starts as the search's parents. The vertices from linkedFrom on are in the forest.
	ancestors, best, semi []vertex
	linkedFrom            vertex
	path                  []vertex
}

// eval returns the vertex with the least semidominator on the way from v up to its tree's root.
func (f *forest) eval(v vertex) vertex {
	if v < f.linkedFrom {
		return v
	}
	for u := v; f.ancestors[u] >= f.linkedFrom; u = f.ancestors[u] {
		f.path = append(f.path, u)
	}
	for ; len(f.path) > 0; f.path = f.path[:len(f.path)-1] {
		u := f.path[len(f.path)-1]
		above := f.ancestors[u]
		if f.semi[f.best[above]] < f.semi[f.best[u]] {
			f.best[u] = f.best[above]
		}
		f.ancestors[u] = f.ancestors[above]
	}
	return f.best[v]
}

// dominate finds each live object's dominator, and returns the objects, each after its own. Semi-NCA
// would be shorter, but is quadratic on a linked list whose items an array holds too.
func (r *Retention) dominate() []ObjectID {
	s := r.search()
	n := vertex(len(s.objects))
	f := forest{ancestors: s.parents, best: make([]vertex, n), semi: make([]vertex, n)}
	for v := range n {
		f.best[v], f.semi[v] = v, v
	}
	// A vertex waits in the bucket of its semidominator. Its place in dominators links that list meanwhile.
	buckets, dominators := make([]vertex, n), make([]vertex, n)
	for w := n - 1; w >= 0; w-- {
		f.linkedFrom = w + 1
		for v := buckets[w]; v != 0; {
			next := dominators[v]
			if dominators[v] = f.eval(v); f.semi[dominators[v]] == w {
				dominators[v] = w
			}
			v = next
		}
		for _, source := range s.sources[s.starts[w]:s.starts[w+1]] {
			f.semi[w] = min(f.semi[w], f.semi[f.eval(source)])
		}
		if w != 0 {
			dominators[w], buckets[f.semi[w]] = buckets[f.semi[w]], w
		}
	}
	r.dominators = make([]ObjectID, r.Len())
	for w := vertex(1); w < n; w++ {
		if dominators[w] != f.semi[w] {
			dominators[w] = dominators[dominators[w]]
		}
		r.dominators[s.objects[w]] = s.objects[dominators[w]]
	}
	return s.objects[1:]
}
