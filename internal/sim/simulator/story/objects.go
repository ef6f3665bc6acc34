package story

import "github.com/capture/capture/internal/sim/tracegen"

// dumpedHeap is an app's objects. Its analytics keep a listener of each screen that was ever opened.
func dumpedHeap(a App) *tracegen.Heap {
	h := &tracegen.Heap{}
	list := func(items []*tracegen.Object) *tracegen.Object {
		return h.New(h.Class("java.util.ArrayList", 20, nil)).Set("elementData", h.Array(items...))
	}
	bitmap := func(bytes int64) *tracegen.Object {
		return h.New(h.Class("android.graphics.Bitmap", 46, nil)).Set("mBuffer", h.Bytes(bytes))
	}
	activity := h.Class("android.app.Activity", 320, nil)
	var listeners, images []*tracegen.Object
	for range 1 + a.ScreensOpened {
		screen := h.New(h.Class(a.Name+".DetailActivity", 348, activity)).Set("photo", bitmap(2_400_000))
		listeners = append(listeners, h.New(h.Class(a.Name+".DetailActivity$1", 12, nil)).Set("this$0", screen))
	}
	for range 12 {
		images = append(images, bitmap(360_000))
	}
	h.Class(a.Name+".Analytics", 8, nil).Statics.Set("listeners", list(listeners))
	main := h.New(h.Class(a.Name+".MainActivity", 356, activity)).Set("images", h.New(h.Class(a.Name+".ImageCache", 24, nil)).Set("entries", list(images)))
	record := h.New(h.Class("android.app.ActivityThread$ActivityClientRecord", 120, nil)).Set("activity", main)
	h.Root(h.New(h.Class("android.app.ActivityThread", 212, nil)).Set("mActivities", list([]*tracegen.Object{record})))
	return h
}
