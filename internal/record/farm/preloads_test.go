package farm

import "testing"

func TestPreloadsKeepToHalfTheMemoryLimit(t *testing.T) {
	t.Setenv("CAPTURE_MAX_MEMORY", "160MB")
	shared := newPreloads()
	first, second := &booking{shared: shared}, &booking{shared: shared}
	if first.take(t.Context(), 11e6) {
		t.Error("a trace that may need 88 MB has room in 80")
	}
	if !first.take(t.Context(), 6e6) || second.take(t.Context(), 6e6) {
		t.Error("of two that may need 48 MB each, just one must have room")
	}
	first.release()
	first.release()
	if !second.take(t.Context(), 10e6) {
		t.Error("the room was not given back")
	}
}
