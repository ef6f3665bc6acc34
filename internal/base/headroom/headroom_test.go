package headroom

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheVariableSetsTheLimit(t *testing.T) {
	for text, want := range map[string]uint64{"4GiB": 4 << 30, "500 mb": 500e6, "1MB": 1e6, "15EiB": math.MaxInt64} {
		t.Setenv(limitVariable, text)
		if got, err := Limit(); got != want || err != nil {
			t.Errorf("%s gives %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"4096", "999kB", "-1GB", "plenty"} {
		t.Setenv(limitVariable, text)
		if _, err := Limit(); err == nil || !strings.Contains(err.Error(), "with its unit") {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestTheDefaultLeavesHalfForTheWork(t *testing.T) {
	const least = 32 << 20
	t.Setenv(limitVariable, "")
	if got, err := Limit(); err != nil || got < least || got > max(least, AddressSpace()/2) {
		t.Errorf("got %d, %v in an address space of %d", got, err, AddressSpace())
	}
}

func TestOnlyGrowthPastTheLimitEndsAWatch(t *testing.T) {
	const limit = 8 << 20
	synctest.Test(t, func(t *testing.T) {
		var held [][]byte
		hold := func(bytes int) {
			held = append(held, make([]byte, bytes))
			runtime.GC()
			time.Sleep(time.Second)
		}
		hold(2 * limit) // what was there before does not count
		limited, stop := Now().Watch(t.Context(), limit)
		defer stop()
		hold(limit / 2)
		if limited.Err() != nil {
			t.Fatalf("half the limit ended it: %v", context.Cause(limited))
		}
		hold(limit)
		tooLarge, ok := errors.AsType[*TooLargeError](context.Cause(limited))
		if !ok || tooLarge.Limit != limit || !strings.Contains(tooLarge.Error(), limitVariable) {
			t.Errorf("got %v", context.Cause(limited))
		}
		runtime.KeepAlive(held)
	})
}

func TestHoldGivesUpOnWorkThatIgnoresItsContext(t *testing.T) {
	const limit = 8 << 20
	runtime.GC()
	mayEnd := make(chan struct{})
	defer close(mayEnd)
	got, err := Hold(t.Context(), Now(), limit, func(context.Context) (int, error) {
		held := make([]byte, 2*limit)
		<-mayEnd
		return len(held) + int(held[rand.IntN(limit)]), nil
	})
	if _, ok := errors.AsType[*TooLargeError](err); !ok || got != 0 {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestHoldPassesOnAResultAndAPanic(t *testing.T) {
	failed := errors.New("failed")
	if got, err := Hold(t.Context(), Now(), 1<<40, func(context.Context) (int, error) { return 7, failed }); got != 7 || !errors.Is(err, failed) {
		t.Errorf("got %d, %v", got, err)
	}
	defer func() {
		if fault := recover(); fault != "a bug" {
			t.Errorf("recovered %v", fault)
		}
	}()
	_, _ = Hold(t.Context(), Now(), 1<<40, func(context.Context) (int, error) { panic("a bug") })
}
