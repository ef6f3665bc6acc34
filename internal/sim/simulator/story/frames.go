package story

import (
	"strconv"

	"github.com/capture/capture/internal/sim/tracegen"
)

const (
	vsync      = 16_666_667
	renderTime = 4 * ms
	// The slow frames come early in each round, so that a short trace has them all.
	framesPerRound = 240
)

// scroll plays the next frame of the app on the screen.
func (r *Recording) scroll() {
	a, index := r.front, r.frames
	r.show(a)
	if r.Phone.Small {
		index *= 8
	}
	start := (r.now/vsync + 1) * vsync
	if index%16 == 8 {
		a.worker.perform(start-ms, nil, decodeImage())
	}
	if index%60 == 32 {
		a.jit.perform(start, nil, compile("void com.example.feed.FeedAdapter.onBindViewHolder(com.example.feed.Row, int)", r.Phone.System.SDK))
	}
	rows := int64(min(r.random.ExpFloat64(), 4) * 1200 * us) // some frames scroll further than others
	r.frame(a, start, slice("view", "RV Scroll", rows, bindRow(index%framesPerRound)).in(appCode+"androidx.recyclerview.widget.RecyclerView.scrollBy"))
	if skipped := (r.now - start) / vsync; skipped >= 3 {
		a.main.log(r.now, tracegen.LogMain, tracegen.Warn, "FeedScreen", "Scrolling stalled for "+strconv.FormatInt(skipped, 10)+" frames")
	} else if index%32 <= 1 {
		a.main.log(r.now, tracegen.LogMain, tracegen.Info, "FeedScreen", "Showing article "+strconv.Itoa(index/4))
	}
	if a.needsGC() {
		a.gc.wake(max(r.now, a.gc.now), nil)
		a.collect(9*ms, true)
		a.gc.sleep(tracegen.Sleeping)
	}
	if r.Phone.Small {
		r.now += 7 * vsync
	}
}

// bindRow returns the app's own work in a frame of a round.
func bindRow(frame int) step {
	row := method("feed.FeedAdapter.onBindViewHolder", 900*us, step{function: appCode + "com.example.feed.DateFormatter.format", cpu: 400 * us, javaKB: 90}).allocating(40)
	switch frame {
	case 16:
		row.steps = append(row.steps, method("image.ImageCache.get", 300*us).waiting(waitLock, 62*ms, ""))
	case 24:
		row.steps = append(row.steps, method("feed.ShareButton.findTargets", 600*us).waiting(waitBinder, 34*ms, "IPackageManager::queryIntentActivities"))
	case 32:
		row.steps = append(row.steps, method("feed.Thumbnail.createBlurred", 3*ms).waiting(waitGC, 41*ms, "").allocating(5200))
	case 48:
		row.steps = append(row.steps, method("data.ReadState.save", ms).waiting(waitDisk, 29*ms, "f2fs_sync_file"))
	case 56:
		row.steps = append(row.steps, method("feed.Markdown.render", 12*ms, step{function: framework + "java.util.regex.Pattern.compile", cpu: 36 * ms, javaKB: 1500}))
	case 104:
		row = row.waiting(waitCPU, 21*ms, "")
	}
	return row
}

func decodeImage() step {
	return method("image.ImageLoader.decode", 500*us,
		step{function: appNative + "_ZN5codec11JpegDecoder6DecodeEPKhm", cpu: 4 * ms, nativeKB: 900, steps: []step{
			{function: appNative + "_ZN5codec10InverseDctEPs", cpu: 6 * ms},
			{function: appNative + "_ZN5codec9ExifCache6InsertEPKc", cpu: 300 * us, nativeKB: 64, leaks: true},
		}}).allocating(480)
}

// frame plays a frame that begins at start, with the app's own work in it.
func (r *Recording) frame(a *app, start int64, work step) {
	r.frames++
	token := 1000 + start/(vsync/4)
	doFrame, drawFrame := "Choreographer#doFrame", "DrawFrame"
	if r.Phone.System.SDK >= 31 {
		id := strconv.FormatInt(token, 10)
		doFrame, drawFrame = doFrame+" "+id, "DrawFrames "+id
	}
	main := a.main
	main.wake(start, nil)
	main.stack = append(main.stack, framework+"android.view.Choreographer.doFrame")
	main.within("view", doFrame, func() {
		main.play(slice("view", "traversal", 200*us, work, slice("view", "draw", 800*us).in(framework+"android.view.View.draw")).
			in(framework + "android.view.ViewRootImpl.performTraversals"))
		a.render.wake(main.now, main)
		main.now += 150 * us
	})
	main.stack = main.stack[:len(main.stack)-1]
	main.sleep(tracegen.Sleeping)
	a.render.play(slice("gfx", drawFrame, 1200*us,
		slice("gfx", "flush commands", 1700*us).in(gpuDriver+"0x1a4f20"),
		slice("gfx", "eglSwapBuffersWithDamageKHR", 600*us).in(gpuDriver+"eglSwapBuffersWithDamageKHR"),
	).in(libhwui + "_ZN7android10uirenderer12renderthread13CanvasContext4drawEv"))
	a.render.sleep(tracegen.Sleeping)
	r.now = a.render.now + 500*us // the GPU finishes
	r.present(a, tracegen.Frame{PID: a.PID, Token: token, Start: start, Dur: r.now - start, Budget: vsync})
}

// present has SurfaceFlinger show an app's frame at the next vsync.
func (r *Recording) present(a *app, frame tracegen.Frame) {
	composed := max((r.now/vsync+1)*vsync, r.display.now)
	end := r.display.perform(composed, nil, slice("gfx", "composite", 1400*us))
	if r.source("android.surfaceflinger.frametimeline") != nil {
		if frame.Dur > frame.Budget {
			frame.Jank = tracegen.JankApp
		}
		frame.Layer = "TX - " + a.Name + "/" + a.Name + ".MainActivity#1"
		r.trace.Frame(frame)
		r.trace.DisplayFrame(tracegen.Frame{PID: surfaceFlingerPID, Token: frame.Token + 1, Start: composed, Dur: end - composed, Budget: vsync / 2})
	}
	if r.source("android.surfaceflinger.frame") != nil {
		const queued = 2
		r.trace.Packet(r.now, 57, tracegen.Msg{}.Sub(1, tracegen.Msg{}.Int(1, int64(r.frames)).Int(2, queued).Str(3, a.Name).Int(5, 1)))
	}
	if r.source(gpuStageSource) != nil {
		r.trace.Packet(r.now-2*ms, 53, tracegen.Msg{}.Int(1, frame.Token).Int(2, 2*ms).Int(3, 0).Int(4, 0))
	}
}
