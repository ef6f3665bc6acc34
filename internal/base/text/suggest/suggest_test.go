package suggest

import "testing"

func TestNearest(t *testing.T) {
	installed := []string{"com.android.settings", "com.example", "com.example.shop"}
	for name, want := range map[string]string{
		"com.exmaple":      "com.example",
		"shop":             "com.example.shop",
		"COM.EXAMPLE.SHOP": "com.example.shop",
		"org.unrelated":    "",
	} {
		if got, ok := Nearest(name, installed); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", name, got, ok, want)
		}
	}
}
