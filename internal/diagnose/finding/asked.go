package finding

import "github.com/capture/capture/internal/diagnose/cause"

// Answer explains one episode that the user asked about, whatever its length and whatever else tells of its
// time. One that IsQuiet was in good time, so it gets no advice, and its root is simply its largest part.
func (s *Diagnoser) Answer(e *Episode) Finding { return s.Answerer()(e) }

// Answerer returns Answer for many episodes, whose smooth ones it folds only once.
func (s *Diagnoser) Answerer() func(*Episode) Finding { return s.newDiagnosis().answer }

func (d *diagnosis) answer(e *Episode) Finding {
	e.measure()
	tree, usual := d.folder.Fold(e.Legs...), d.usualOf(e.Population)
	root := cause.RootOf(tree, usual)
	if e.IsQuiet || root.Kind == "" {
		e.Population, root = nil, cause.RootOf(tree, nil)
	}
	// That a slice's time went to that slice says nothing.
	if len(tree.Children) == 1 && tree.Children[0].Key == root.Key {
		if inner := cause.RootOf(tree.Children[0], nil); inner.Excess > tree.Children[0].Self {
			root = inner
		}
	}
	g := &group{root: root.Key, tree: &cause.Node{}}
	g.add(e, tree, root.Excess)
	f := d.tell(g)
	if f.Usual = usual; e.IsQuiet {
		f.Advice = ""
	}
	return f
}
