package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/capture/capture/internal/testkit/testenv"
)

// jvmDump has a real JVM dump a heap of about so many objects.
func jvmDump(tb testing.TB, objects int) string {
	path := filepath.Join(tb.TempDir(), "jvm.hprof")
	measure(tb, exec.Command(testenv.Program(tb, "java"), "-Xmx2g", filepath.Join("testdata", "Heap.java"), strconv.Itoa(objects), path))
	return path
}

// BenchmarkHeap makes the whole report on a JVM's dump. The larger needs 2 GB of disk and 4 GB of
// memory, and -short leaves it out.
func BenchmarkHeap(b *testing.B) {
	capture := buildCapture(b)
	for _, millions := range []int{3, 30} {
		b.Run(fmt.Sprintf("%dM", millions), func(b *testing.B) {
			if testing.Short() && millions > 3 {
				b.Skip("too long for -short")
			}
			dump := jvmDump(b, millions*1e6)
			againstGzip(b, dump, capture, "analyze", dump)
		})
	}
}
