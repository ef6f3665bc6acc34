package android

import "testing"

func TestWithoutSerialNumbers(t *testing.T) {
	for name, want := range map[string]string{
		"Drawing  0.00  0.00 720.00 1280.00":                 "Drawing",
		"Open(/data/app/~~a-b==/com.example-c_d==/base.apk)": "Open(/data/app/com.example/base.apk)",
		"DrawFrames 5120": "DrawFrames",
		"Lock contention on thread list lock (owner tid: 812)": "Lock contention on thread list lock (owner tid: N)",
		"beginFrame 77 vsyncIn -3.25ms":                        "beginFrame N vsyncIn Nms",
		"info(frame=3, input=0x1f)":                            "info(frame=N, input=N)",
		"android.os.Handler: #159":                             "android.os.Handler: #159",
		"Row (Row.kt:12)":                                      "Row (Row.kt:12)",
		"draw 3d sha256":                                       "draw 3d sha256",
		"42":                                                   "42",
	} {
		if got := withoutSerialNumbers(name); got != want {
			t.Errorf("%q became %q, want %q", name, got, want)
		}
	}
}
