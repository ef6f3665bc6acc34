package datasource

import (
	"math"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/suggest"
)

// UserCategories returns the atrace categories that every device of an API level has, as they need
// nothing of the kernel.
func UserCategories(level int) []string {
	names := "gfx input view webview wm am sm audio video camera hal res dalvik rs bionic power"
	if level >= 28 {
		names += " pm ss database network adb vibrator aidl"
	}
	if level >= 29 {
		names += " nnapi rro"
	}
	return strings.Fields(names)
}

// kernelCategories only turn on ftrace events.
var kernelCategories = []string{
	"sched", "irq", "irqoff", "preemptoff", "i2c", "freq", "membus", "idle", "disk", "mmc", "load", "sync", "workq",
	"memreclaim", "regulators", "binder_driver", "binder_lock", "pagecache", "memory", "thermal", "ion",
}

func allCategories() []string { return append(UserCategories(math.MaxInt), kernelCategories...) }

// IsKernelCategory reports an atrace category that only turns on ftrace events.
func IsKernelCategory(name string) bool { return slices.Contains(kernelCategories, name) }

// IsCategory reports whether Android itself has an atrace category of that name. Vendors add more.
func IsCategory(name string) bool { return slices.Contains(allCategories(), name) }

// MeantCategory returns the category that an unknown name is a slip for, if any.
func MeantCategory(name string) (string, bool) { return suggest.Misspelt(name, allCategories()) }
