package perfetto_test

import (
	"fmt"
	"testing"

	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/sim/tracegen"
)

func schedRows(tr *trace.Trace) (rows []string) {
	for _, s := range tr.Sched.All() {
		rows = append(rows, fmt.Sprintf("cpu%d %d%+d t%d %s", s.CPU, s.TS, s.Dur, tr.Threads[s.Thread].TID, s.EndState))
	}
	return rows
}

func TestStatesAndWakers(t *testing.T) {
	for _, compact := range []bool{false, true} {
		g := tracegen.New()
		g.Compact = compact
		g.System(tracegen.System{})
		app := g.Process(100, "app")
		worker := app.Thread(101, "worker")
		g.Switch(1, 0, tracegen.Sleeping, nil)
		g.Switch(1, 1, tracegen.Sleeping, nil)
		worker.Run(10, 190, 1, tracegen.Sleeping)
		app.Run(20, 10, 0, tracegen.Uninterruptible)
		worker.Wake(40, app)
		app.Blocked(41, true, "io_schedule") // the kernel says why only as it wakes the thread
		worker.Wake(45, app)                 // already runnable
		app.Run(50, 10, 0, tracegen.Preempted)
		worker.Wake(65, app)
		app.Run(70, 10, 0, tracegen.Sleeping)
		tr := read(t, g.Bytes())

		checkRows(t, stateRows(tr, 100), "20+10 Running", "30+10 D", "40+10 R by 101", "50+10 Running",
			"60+5 R+", "65+5 R by 101", "70+10 Running", "80-1 S")
		main := threadWith(tr, 100)
		blocked := tr.StateAt(main, 35)
		check(t, tr.Text(tr.States.At(blocked).BlockedFunction()), "io_schedule")
		check(t, tr.States.At(blocked).IOWait, trace.Yes)
		woken := tr.NextState(blocked)
		check(t, tr.WakerState(woken), tr.StateAt(threadWith(tr, 101), 40))
		check(t, tr.States.At(woken).FromIRQ, map[bool]trace.Maybe{false: trace.Unknown, true: trace.No}[compact])
		check(t, tr.StatesOverlapping(main, trace.Span{Start: 35, End: 50}), []trace.StateID{blocked, woken})
		check(t, tr.StateAt(main, 19), trace.NoState)
		check(t, tr.Threads[main].CPUTime, 30)
	}
}

func TestFirstCompactSwitchMakesNoRow(t *testing.T) {
	g := tracegen.New()
	g.Compact = true
	app := g.Process(100, "app")
	g.Idle(0).Wake(5, app) // nothing is known to run yet
	app.Run(10, 10, 0, tracegen.Sleeping)
	app.Run(30, 10, 0, tracegen.Sleeping)
	tr := read(t, g.Bytes())
	checkRows(t, schedRows(tr), "cpu0 20+10 t0 R", "cpu0 30+10 t100 S", "cpu0 40-1 t0 ")
	check(t, tr.Span, trace.Span{Start: 20, End: 40})
}

func fullSwitch(g *tracegen.Trace, ts int64, previous int, state, next int64) {
	g.Unlisted(previous, previous, "").Event(ts, 4, msg{}.Int(2, int64(previous)).Int(4, state).Int(6, next))
}

func TestLostSwitchLeavesRowsUnfinished(t *testing.T) {
	g := tracegen.New()
	fullSwitch(g, 10, 1, 1, 2)
	fullSwitch(g, 20, 1, 1, 3) // 1 again, though 2 was running
	tr := read(t, g.Bytes())
	checkRows(t, schedRows(tr), "cpu0 10-1 t2 ", "cpu0 20-1 t3 ")
	checkRows(t, stateRows(tr, 1), "10-1 S", "20-1 S")
}

func TestStateBitsByKernel(t *testing.T) {
	for _, c := range []struct {
		kernel string
		raw    int64
		want   string
	}{
		{"5.10.43-android12", 0x100, "R+"}, {"5.10", 0x80, "I"}, {"5.10", 0x40, "P"}, {"5.10", 0x200, ""}, {"4.14.1", 0x10002, "D"},
		{"4.9.0", 0x1000, "R+"}, {"4.9.0", 0x82, "DK"}, {"4.9.0", 0x402, "I"}, {"4.9.0", 0x200, "P"}, {"4.9.0", 0x100, "W"},
		{"3.18", 0x800, "R+"}, {"3.18", 0x40, "x"}, {"3.18", 0xf, "SDT"}, {"nonsense", 0x800, "R+"}, {"3.18", 0, "R"},
	} {
		g := tracegen.New()
		g.System(tracegen.System{Kernel: c.kernel})
		fullSwitch(g, 10, 1, c.raw, 2)
		if got := read(t, g.Bytes()).States.At(0).State.String(); got != c.want {
			t.Errorf("%#x on %s is %q, want %q", c.raw, c.kernel, got, c.want)
		}
	}
}

func bundle(cpu int64, header msg, events ...msg) msg {
	b := append(msg{}.Int(1, cpu), header...)
	for _, e := range events {
		b = b.Sub(2, e)
	}
	return msg{}.Sub(1, b).Int(10, 2)
}

func printed(ts int64, text string) msg {
	return msg{}.Int(1, ts).Int(2, 1).Sub(3, msg{}.Str(2, text))
}

func TestEarlyFtraceEvents(t *testing.T) {
	events := []msg{printed(50, "I|1|before the session"), printed(150, "I|1|before every CPU"), printed(250, "I|1|kept")}
	g := tracegen.New()
	g.Raw(bundle(0, msg{}.Int(10, 0), events...))
	g.Raw(bundle(1, msg{}.Int(10, 200)))
	g.Raw(bundle(1, msg{}.Int(10, 900))) // only a CPU's first bundle counts
	g.Service(100, tracegen.TracingStarted)
	tr := read(t, g.Bytes())
	checkRows(t, sliceRows(tr), "t1 250+0 0 kept")
	check(t, tr.Span, trace.Span{Start: 150, End: 250})

	preserving := tracegen.New()
	preserving.Service(100, tracegen.TracingStarted)
	preserving.Raw(msg{}.Sub(34, msg{}.Int(1, 1).Bool(8, true)))
	preserving.Raw(bundle(0, nil, events...))
	check(t, read(t, preserving.Bytes()).Slices.Len(), 3)
}

func TestFtraceFieldsInAnyOrder(t *testing.T) {
	g := tracegen.New()
	event := msg{}.Sub(3, msg{}.Str(2, "I|1|odd").Int(1, 99)).Int(5, 1).Int(2, 1).Int(1, 1<<60)
	noTID := msg{}.Int(1, 5).Sub(3, msg{}.Str(2, "I|1|nobody's"))
	g.Raw(msg{}.Sub(1, msg{}.Sub(2, event).Sub(2, noTID).Int(1, 3)))
	g.Raw(msg{}.Sub(1, msg{}.Sub(2, printed(7, "I|1|no CPU"))))
	checkRows(t, sliceRows(read(t, g.Bytes())), "t1 1152921504606846976+0 0 odd")
}

func threadRows(tr *trace.Trace) (rows []string) {
	for _, thread := range tr.Threads[1:] {
		process := "none"
		if thread.Process != trace.NoProcess {
			process = fmt.Sprintf("%s#%d", tr.Processes[thread.Process].Name, thread.Process)
		}
		rows = append(rows, fmt.Sprintf("%d %q %d-%d in %s", thread.TID, thread.Name, thread.Start, thread.End, process))
	}
	return rows
}

func TestLifetimes(t *testing.T) {
	g := tracegen.New()
	zygote, first, second := g.Unlisted(10, 10, "zygote"), g.Unlisted(20, 20, "first"), g.Unlisted(20, 20, "second")
	helper := g.Unlisted(20, 21, "helper")
	zygote.Spawn(100, first)
	first.Spawn(110, helper)
	first.Rename(120, "renamed")
	first.Exit(130)
	zygote.Spawn(140, second)
	helper.Event(150, 9999, nil) // its process is gone, so this is another thread
	zygote.Print(160, "B|10|x")  // only now is the parent's process known
	tr := read(t, g.Bytes())
	checkRows(t, threadRows(tr), `10 "" 0-0 in #3`, `20 "renamed" 100-130 in renamed#1`, `21 "helper" 110-0 in renamed#1`,
		`20 "second" 140-0 in second#2`, `21 "" 0-0 in none`)
	check(t, tr.Processes[1], trace.Process{PID: 20, Parent: 3, Name: "renamed", UID: trace.NoUID, Start: 100, End: 130, MainThread: 2, Threads: []trace.ThreadID{2, 3}})
	checkRows(t, stateRows(tr, 20), "140-1 R by 10")
}

func TestThreadLearnsItsProcessFromItsChild(t *testing.T) {
	g := tracegen.New()
	parent, child := g.Unlisted(20, 21, "parent"), g.Unlisted(20, 22, "child")
	parent.Spawn(100, child)
	child.Print(110, "B|20|x")
	child.Print(120, "B|30|x") // the same tid in another process is another thread
	tr := read(t, g.Bytes())
	check(t, tr.Threads[threadWith(tr, 21)].Process, 1)
	check(t, tr.Processes[tr.Threads[threadWith(tr, 22)].Process].PID, 30)
}

func TestProcessTreeNames(t *testing.T) {
	process := func(pid, parent int64, cmdline ...string) msg {
		m := msg{}.Int(1, pid).Int(2, parent)
		for _, part := range cmdline {
			m = m.Str(3, part)
		}
		return m
	}
	g := tracegen.New()
	g.Packet(5, 2, msg{}.Sub(1, process(10, 1, "sh", "-c", "a b").Int(5, 1010123).Int(7, 3)).Sub(1, process(11, 1, "chrome --type=gpu")).
		Sub(1, process(12, 2, "kworker/0:1-events").Bool(9, true)).Sub(1, process(13, 1)).
		Sub(2, msg{}.Int(1, 14).Str(2, "listed").Int(3, 10)))
	g.Unlisted(10, 14, "from ftrace").Run(10, 5, 0, tracegen.Sleeping)
	tr := read(t, g.Bytes())
	var rows []string
	for _, p := range tr.Processes[1:] {
		rows = append(rows, fmt.Sprintf("%d %q %q app %d user %d from %d", p.PID, p.Name, p.Cmdline, p.AppID(), p.UserID(), p.Start))
	}
	checkRows(t, rows, `1 "" "" app -1 user -1 from 0`, `10 "sh" "sh -c a b" app 10123 user 10 from 3`,
		`11 "chrome" "chrome --type=gpu" app -1 user -1 from 0`, `2 "" "" app -1 user -1 from 0`, `12 "kworker/0:1" "kworker/0:1" app -1 user -1 from 0`)
	check(t, []string{tr.Threads[threadWith(tr, 14)].Name, tr.Threads[threadWith(tr, 12)].Name, tr.Threads[0].Name}, []string{"listed", "kworker/0:1", "swapper"})
}
