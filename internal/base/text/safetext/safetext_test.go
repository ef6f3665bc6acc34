package safetext

import "testing"

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"inflate 日本":      "inflate 日本",
		"\x1b[2Jgone":     `\x1b[2Jgone`,
		"a\nb\r":          `a\nb\r`,
		"\u009b31m\u202e": `\u009b31m\u202e`,
		"\x9b":            "\uFFFD",
	} {
		if got := Line(in); got != want {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestBlockKeepsLineBreaks(t *testing.T) {
	if got, want := Block("a\r\n\x1bb\n"), "a\n\\x1bb\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
