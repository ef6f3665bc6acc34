package lease

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
)

func take(t *testing.T, lab simtest.Lab, o Options) (*Lease, error) {
	if o.Waiting == nil {
		o.Waiting = func(string) {}
	}
	return Take(t.Context(), &link.Link{Device: lab.Device(t), MaxOutage: link.BriefWait}, o)
}

func mustTake(t *testing.T, lab simtest.Lab, o Options) *Lease {
	t.Helper()
	l, err := take(t, lab, o)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestASecondJobIsToldWhoHoldsTheDevice(t *testing.T) {
	t.Parallel()
	const holder = `job "7" in $(reboot) *; it's mine`
	lab := simtest.Start(t, simulator.DeviceSpec{})
	first := mustTake(t, lab, Options{Holder: holder})
	if _, err := take(t, lab, Options{Holder: "second"}); !errors.Is(err, ErrHeld) || !strings.Contains(err.Error(), holder) {
		t.Errorf("got %v", err)
	}
	if err := first.Check(t.Context()); err != nil {
		t.Errorf("the rival cost the holder its lease: %v", err)
	}
	mustTake(t, lab, Options{Holder: "third", Wait: time.Minute, Waiting: func(string) { first.Release() }}).Release()
	if left := simtest.Leftovers(lab.Phone()); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

func TestJobsThatComeAtOnceGoOneByOne(t *testing.T) {
	t.Parallel()
	lab := simtest.Start(t, simulator.DeviceSpec{})
	var holders atomic.Int32
	var jobs sync.WaitGroup
	for range 6 {
		jobs.Go(func() {
			l, err := take(t, lab, Options{Holder: "one of six", Wait: time.Minute})
			if err != nil {
				t.Error(err)
				return
			}
			if holders.Add(1) > 1 {
				t.Error("two jobs hold the device")
			}
			time.Sleep(50 * time.Millisecond)
			holders.Add(-1)
			l.Release()
		})
	}
	jobs.Wait()
}

func TestALeaseLapses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		term time.Duration
		end  func(*Lease, simtest.Lab)
	}{
		"its host dies":      {0, func(l *Lease, _ simtest.Lab) { l.shell.Close() }},
		"the device reboots": {0, func(_ *Lease, lab simtest.Lab) { lab.Phone().Reboot() }},
		"its host freezes":   {time.Second, func(*Lease, simtest.Lab) {}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := simtest.Start(t, simulator.DeviceSpec{})
			first := mustTake(t, lab, Options{Holder: "first", Term: c.term})
			defer first.Release()
			first.stop()
			first.renewing.Wait()
			c.end(first, lab)
			defer mustTake(t, lab, Options{Holder: "second", Wait: Term / 2}).Release()
			if err := first.Check(t.Context()); !errors.Is(err, ErrLost) {
				t.Errorf("the first job got %v", err)
			}
		})
	}
}

func TestALeaseOutlastsItsTermAndALostConnection(t *testing.T) {
	t.Parallel()
	lab := simtest.Start(t, simulator.DeviceSpec{})
	first := mustTake(t, lab, Options{Holder: "first", Term: 3 * time.Second})
	defer first.Release()
	lab.Phone().Unplug()
	lab.Phone().Plug()
	if err := first.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := take(t, lab, Options{Holder: "second", Wait: 5 * time.Second}); !errors.Is(err, ErrHeld) {
		t.Errorf("got %v", err)
	}
}
