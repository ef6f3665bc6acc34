package incident

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/anyof"
	"github.com/capture/capture/internal/diagnose/cause"
	"github.com/capture/capture/internal/diagnose/path"
	"github.com/capture/capture/internal/model/android"
	"github.com/capture/capture/internal/model/dump"
	"github.com/capture/capture/internal/model/heap"
)

// activity is what a thread was doing.
type activity struct {
	kind path.Kind
	// words follow "was".
	words string
}

var (
	debugged   = activity{cause.Debugger, "stopped by a debugger"}
	frozen     = activity{path.Throttled, "frozen by the system, as a cached app is"}
	monitor    = activity{path.Lock, "waiting for a Java lock"}
	classInit  = activity{path.Lock, "waiting for a class to be initialised"}
	mutex      = activity{path.Lock, "waiting for a native mutex"}
	parkedLock = activity{path.Lock, "parked, waiting for a lock"}
	collecting = activity{path.GC, "waiting for the garbage collector"}
	calling    = activity{path.Binder, "waiting for a binder call"}
	idle       = activity{path.Idle, "idle"}
	asleep     = activity{path.Sleep, "asleep"}
	rendering  = activity{path.Thread, "waiting for RenderThread"}
	fenced     = activity{path.GPU, "waiting for the GPU or a free buffer"}
	parked     = activity{path.Thread, "parked, waiting for another thread"}
	waiting    = activity{path.Thread, "waiting for another thread"}
	network    = activity{path.IO, "waiting for network IO"}
	disk       = activity{path.IO, "doing disk IO"}
	fileIO     = activity{path.IO, "doing IO"}
	running    = activity{path.Running, "running"}
	blocked    = activity{path.Kernel, "in an uninterruptible wait"}
	dormant    = activity{path.Unknown, "asleep in native code"}
	native     = activity{path.Unknown, "in native code"}
	inRuntime  = activity{path.Unknown, "waiting inside the runtime"}
	unknown    = activity{path.Unknown, "in a state that the dump does not explain"}
)

// signs tell a wait by a part of a frame's name. A wait is built from lower ones, such as a lock from parking and
// that from a futex, so the first entry that any of the thread's innermost frames has is the one that counts.
var signs = []struct {
	activity
	parts []string
}{
	{debugged, []string{
		"libjdwp.so", "art::JDWP::", "art::Dbg::", "SuspendSelfForDebugger", "dvmSuspendSelf", "Debug.waitForDebugger",
	}},
	{collecting, []string{
		"Heap::WaitForGcToComplete", "Heap::CollectGarbage", "java.lang.Runtime.gc", "Runtime.nativeGc",
		"dvmWaitForConcurrentGc",
	}},
	{monitor, []string{"art::Monitor::Lock", "art::Monitor::MonitorEnter", "artLockObjectFromCode", "dvmLockObject"}},
	{classInit, []string{"WaitForInitializeClass"}},
	{fenced, []string{"dequeueBuffer", "eglSwapBuffers", "Fence::wait", "sync_wait", "nativeLockCanvas", "glFinish"}},
	{calling, []string{
		"BinderProxy.transact", "HwRemoteBinder.transact", "IPCThreadState::transact", "IPCThreadState::waitForResponse",
	}},
	{rendering, []string{"HardwareRenderer.n", "ThreadedRenderer.n", "renderthread::RenderProxy::", "DrawFrameTask::"}},
	{parkedLock, []string{"locks.ReentrantLock.lock", "ReadLock.lock", "WriteLock.lock", "locks.StampedLock."}},
	{asleep, []string{"Thread.sleep", "SystemClock.sleep", "nanosleep", "usleep", "this_thread::sleep"}},
	{parked, []string{"Unsafe.park", "LockSupport.park"}},
	{waiting, []string{
		"java.lang.Object.wait", "art::Monitor::Wait", "pthread_cond_", "pthread_join", "sem_wait", "sem_timedwait",
		"condition_variable::",
	}},
	{mutex, []string{
		"pthread_mutex_lock", "MutexLockWithTimeout", "::mutex::lock", "pthread_rwlock_", "Mutex::ExclusiveLock",
	}},
	{network, []string{
		"java.net.", "OSNetworkSystem.", "NativeCrypto.SSL_", "getaddrinfo", "recvfrom", "libcore.io.Linux.connect",
		"libcore.io.Posix.connect",
	}},
	{disk, []string{
		"fsync", "fdatasync", "FileDescriptor.sync", "java.io.File", "java.io.UnixFileSystem.",
		"java.io.RandomAccessFile.", "sun.nio.fs.", "pread64", "pwrite64",
	}},
	{fileIO, []string{
		"libcore.io.", "OSFileSystem.", "android.database.sqlite.SQLiteConnection.native", "SQLiteStatement.native",
		"SQLiteQuery.native", "__openat",
	}},
	// ART stops a thread at a JNI call in order to collect, or to dump it.
	{inRuntime, []string{"art::ConditionVariable::Wait"}},
}

// channels tell a wait by the kernel's function, where the dump has no more.
var channels = []struct {
	activity
	parts []string
}{
	{frozen, []string{"freezer", "refrigerator"}},
	{debugged, []string{"ptrace_stop"}},
	{calling, []string{"binder_"}},
	{idle, []string{"epoll_wait", "ep_poll"}},
	{asleep, []string{"nanosleep"}},
	{waiting, []string{"futex"}},
}

// activityOf is given the frames that lie within the innermost of the app's own, and that one.
func activityOf(t *dump.Thread, inner dump.Stack) activity {
	state := strings.ToLower(strings.ReplaceAll(t.VMState, "_", ""))
	// The runtime suspends a thread that runs Java code in order to dump it, so the kernel sees that one asleep.
	runsJava := slices.Contains([]string{"runnable", "running", "suspended"}, state)
	sign := signIn(inner)
	switch {
	case t.IsDebugged || sign == debugged || anyof.Contains(state, "waitingfordebugger"):
		return debugged
	case anyof.Contains(t.Channel, channels[0].parts...):
		return frozen
	case state == "blocked" || state == "monitor":
		return monitor
	case anyof.Contains(state, "gctocomplete", "performinggc", "gcthreadflip", "weakgcroot"):
		return collecting
	case isIdle(t.Stack):
		return idle
	case awaitedClass(t) != "":
		return classInit
	case runsJava:
		return running
	case t.KernelState == 'R' && (sign.kind == path.IO && sign != disk || sign == activity{}):
		return running
	case sign != activity{}:
		return sign
	case t.KernelState == 'D':
		return blocked
	case len(t.Stack) == 0:
		return byChannel(t.Channel)
	case slices.Contains([]string{"read", "write", "open", "close"}, t.Stack[0].Function):
		return fileIO
	case strings.Contains(state, "wait"):
		return inRuntime
	case t.KernelState == 'S' || t.Channel != "" && t.Channel != "0":
		return dormant
	case state == "native" || state == "":
		return native
	}
	return unknown
}

// signIn looks only at the innermost call out of Java, or into it: a frame further out has long since been left.
func signIn(inner dump.Stack) activity {
	const mostJava = 10
	if java := slices.IndexFunc(inner, isJava); java >= 0 {
		inner = inner[:min(len(inner), java+mostJava)]
	}
	for _, sign := range signs {
		for n, frame := range inner {
			if anyof.Contains(frame.Function+" "+frame.File(), sign.parts...) &&
				(sign.activity == debugged || !runsCallback(inner[:n])) {
				return sign.activity
			}
		}
	}
	return activity{}
}

// runsCallback reports whether frames serve a call that came in while those beneath them waited.
func runsCallback(frames dump.Stack) bool {
	return slices.ContainsFunc(frames, func(f *dump.Frame) bool { return anyof.Contains(f.Function, "execTransact", "BBinder::transact") })
}

func byChannel(channel string) activity {
	for _, sign := range channels {
		if anyof.Contains(channel, sign.parts...) {
			return sign.activity
		}
	}
	return unknown
}

func isJava(f *dump.Frame) bool { return f.Library == "" }

// isIdle reports whether a stack ends in a Looper's wait for a message, and not in a callback that it runs from there.
func isIdle(stack dump.Stack) bool {
	isInPoll := len(stack) > 0 && slices.ContainsFunc(stack[:min(2, len(stack))],
		func(f *dump.Frame) bool { return strings.Contains(f.Function, "epoll") })
	for n, frame := range stack {
		switch name := frame.Function; {
		case strings.HasPrefix(name, "android.os.MessageQueue.next"): // Android 2.2 waits in Java
			return n > 0
		case android.IsLooperPoll(strings.TrimPrefix(name, "android::")):
			return true
		case isJava(frame) && name != "java.lang.Object.wait":
			return false
		case !isJava(frame) && !isInPoll && !isLowLevel(frame) && (name != "" || android.IsInstalled(frame.Library)):
			return false
		}
	}
	return false
}

// awaitedClass names the class whose initialiser a thread waits for, or is "". ART has it wait on the class
// itself, with no call of Object.wait.
func awaitedClass(t *dump.Thread) string {
	for _, lock := range t.Locks {
		class, isClass := heap.DescribedClass(lock.Class)
		if lock.Relation == dump.WaitsOn && isClass && lock.Frame != nil && lock.Frame.Function != "java.lang.Object.wait" {
			return class
		}
	}
	return ""
}
