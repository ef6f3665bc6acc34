package story

import (
	"fmt"
	"strings"
	"time"

	"github.com/capture/capture/internal/sim/tracegen"
)

// LaunchKind is how much of an app was alive when it was started.
type LaunchKind string

// The kinds of launch.
const (
	Cold LaunchKind = "cold"
	Warm LaunchKind = "warm"
	Hot  LaunchKind = "hot"
)

// Launch is one start of an app.
type Launch struct {
	Kind  LaunchKind
	PID   int
	Pace  float64       // this run's speed against the usual, near 1
	Delay time.Duration // extra work in the app's own code
}

// Duration returns about how long the launch takes, in nanoseconds.
func (l Launch) Duration() int64 {
	whole := step{steps: append(l.steps("", 34), l.serverStep(), l.firstFrame())}
	return int64(float64(whole.duration()+renderTime) * l.Pace)
}

func (l Launch) serverStep() step {
	return slice("wm", "startActivityInner", 9*ms)
}

func (l Launch) steps(app string, sdk int) []step {
	delay := int64(float64(l.Delay) / l.Pace)
	if l.Kind == Cold {
		return append(processSteps(app, sdk, delay), activityStart(), activityResume(0))
	}
	if l.Kind == Warm {
		return []step{activityStart(), activityResume(delay)}
	}
	return []step{slice("am", "activityRestart", 5*ms), activityResume(delay)}
}

func processSteps(app string, sdk int, delay int64) []step {
	openDex := "OpenDexFilesFromOat"
	if sdk >= 31 {
		openDex += "(/data/app/" + app + "/base.apk)"
	}
	return []step{
		slice("am", "PostFork", 6*ms),
		slice("am", "ActivityThreadMain", 5*ms).waiting(waitBinder, 7*ms, "IActivityManager::attachApplication"),
		slice("am", "bindApplication", 14*ms,
			slice("dalvik", openDex, 7*ms).waiting(waitDisk, 15*ms, "folio_wait_bit_common").in(libart+"_ZN3art14OatFileManager19OpenDexFilesFromOatEPKc"),
			slice("am", "makeApplication", 3*ms, loadClass("NewsApplication", sdk)),
			method("NewsApplication.onCreate", 3*ms,
				method("analytics.Analytics.init", 22*ms+delay, loadClass("analytics/Analytics", sdk),
					step{function: framework + "org.json.JSONTokener.nextValue", cpu: 84 * ms, javaKB: 3100}),
				method("data.Database.open", 12*ms).waiting(waitDisk, 46*ms, "f2fs_sync_file").allocating(400),
				method("image.ImageLoader.init", 9*ms,
					slice("bionic", "dlopen: libimagecodec.so", 11*ms).in("/apex/com.android.runtime/bin/linker64!__dl__Z9do_dlopenPKci"),
					step{function: appNative + "_ZN5codec10BufferPool7ReserveEm", cpu: 3 * ms, nativeKB: 4096, leaks: true}),
			),
		).in(framework + "android.app.ActivityThread.handleBindApplication"),
	}
}

func loadClass(name string, sdk int) step {
	verify := slice("dalvik", "VerifyClass com.example."+strings.ReplaceAll(name, "/", "."), 2*ms).in(libart + "_ZN3art11ClassLinker11VerifyClassEPNS_6ThreadE")
	if sdk < 34 {
		return verify
	}
	return step{steps: []step{slice("dalvik", "Lcom/example/"+name+";", 900*us), verify}}
}

func activityStart() step {
	return slice("am", "activityStart", 8*ms,
		slice("wm", "performCreate:com.example.MainActivity", 7*ms,
			slice("view", "inflate", 38*ms).in(framework+"android.view.LayoutInflater.inflate").allocating(1800),
			method("feed.FeedViewModel.load", 9*ms).waiting(waitBinder, 5*ms, "IContentService::registerContentObserver").allocating(600),
		).in(appCode+"com.example.MainActivity.onCreate"),
	).in(framework + "android.app.ActivityThread.handleLaunchActivity")
}

func activityResume(delay int64) step {
	return slice("am", "activityResume", 6*ms, method("feed.FeedViewModel.refresh", 4*ms+delay)).
		waiting(waitBinder, 3*ms, "IWindowSession::addToDisplayAsUser").in(framework + "android.app.ActivityThread.handleResumeActivity")
}

func (l Launch) firstFrame() step {
	if l.Kind == Hot {
		return slice("view", "layout", 5*ms)
	}
	return slice("view", "measure", 9*ms, slice("view", "layout", 12*ms).allocating(700)).in(framework + "android.view.View.measure")
}

// launch plays an app's start, up to its first frame.
func (r *Recording) launch(a *app, l Launch) {
	start, sdk := max(r.now, r.server.now), r.Phone.System.SDK
	r.front, r.frames = a, 0
	r.launcher.wake(start, nil)
	start = r.launcher.now
	r.launcher.now += 10 * us
	r.launcher.log(start, tracegen.LogSystem, tracegen.Info, "ActivityTaskManager", "START u0 {cmp="+a.Name+"/.MainActivity}")
	r.launcher.play(l.serverStep())
	if l.Kind == Cold {
		r.fork(a, l.PID)
	} else {
		r.show(a)
		a.main.wake(r.launcher.now, r.launcher)
	}
	r.launcher.sleep(tracegen.Sleeping)
	a.main.pace = l.Pace
	a.main.play(l.steps(a.Name, sdk)...)
	if l.Kind == Cold {
		a.jit.perform(a.main.now-60*ms, nil, compile("java.lang.Object org.json.JSONTokener.nextValue()", sdk), compile("void com.example.feed.Article.<init>(org.json.JSONObject)", sdk))
	}
	a.main.sleep(tracegen.Sleeping)
	r.frame(a, a.main.now, l.firstFrame())
	a.main.pace = 1

	r.launcher.wake(r.now, nil)
	end := r.launcher.now
	if r.categories["am"] {
		r.launcher.Launch(start, end-start, sdk, a.Name, string(l.Kind))
	}
	r.launcher.log(end, tracegen.LogSystem, tracegen.Info, "ActivityTaskManager", fmt.Sprintf("Displayed %s/.MainActivity: +%dms", a.Name, (end-start)/ms))
	r.launcher.now += 200 * us
	r.launcher.sleep(tracegen.Sleeping)
	r.now = a.main.perform(r.launcher.now, nil, slice("am", "reportFullyDrawn() for "+a.Name, 300*us))
}

// fork has the zygote start an app's process, and leaves its main thread running.
func (r *Recording) fork(a *app, pid int) {
	a.PID, a.heap, a.nativeKB = pid, heap{usedKB: 2500, liveKB: 12_000}, 30_000
	r.createThreads(a)
	r.zygote.wake(r.launcher.now, r.launcher)
	r.zygote.work(2 * ms)
	forked := r.zygote.now
	if r.kernel["task_newtask"] {
		r.zygote.Spawn(forked, a.main.Thread)
	}
	r.zygote.sleep(tracegen.Sleeping)
	a.main.wake(forked+us, r.zygote)
	for _, thread := range []*actor{a.jit, a.gc, a.render, a.worker} {
		if a.main.now += 80 * us; r.kernel["task_newtask"] {
			a.main.Spawn(a.main.now, thread.Thread)
		}
		thread.perform(a.main.now+us, a.main)
	}
	a.main.now += 200 * us
	if r.kernel["oom_score_adj_update"] {
		a.main.OOMScore(a.main.now, 0)
	}
	a.bornAt = a.main.now
	r.listApp(a, a.bornAt)
}

func compile(method string, sdk int) step {
	if sdk >= 31 {
		method += " (kind=Baseline)"
	}
	return slice("dalvik", "JIT compiling "+method, 4*ms).in(libart + "_ZN3art3jit11JitCompiler13CompileMethodEPNS_6ThreadE")
}

func backgroundJob() step {
	return slice("am", "serviceStart", 300*us, method("sync.SyncService.onStartCommand", 2*ms).allocating(120))
}
