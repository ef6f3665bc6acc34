package grid

import "testing"

func TestWideCharactersStayAligned(t *testing.T) {
	rows := [][]string{{"name", "ms", ""}, {"描画", "12", "x"}, {"🙂", "3", ""}}
	g := Fit(rows)
	g.AlignRight(1, 2)
	if got, want := g.Lines("> ", rows), "> name  ms\n> 描画  12  x\n> 🙂     3\n"; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestSqueezeTakesFromTheWidest(t *testing.T) {
	g := Grid{{Width: 5}, {Width: 40}, {Width: 30}}
	if g.Squeeze(59, 10); g[0].Width != 5 || g[1].Width != 25 || g[2].Width != 25 {
		t.Errorf("to 59: %v", g)
	}
	if g.Squeeze(1, 10); g[0].Width != 5 || g[1].Width != 10 || g[2].Width != 10 {
		t.Errorf("to 1: %v", g)
	}
}

func TestShortenKeepsBothEnds(t *testing.T) {
	for text, want := range map[string]string{"short": "short", "abcdefghijkl": "abcd…ijkl", "一二三四五六七": "一二…六七"} {
		if got := Shorten(text, 9); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
