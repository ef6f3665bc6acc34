package e2e

import (
	"path/filepath"
	"testing"

	"github.com/capture/capture/internal/testkit/testenv"
)

func TestARealJVMsDump(t *testing.T) {
	t.Parallel()
	dir, source := t.TempDir(), filepath.Join(testenv.Root(t), "test", "bench", "testdata", "Heap.java")
	spawn(t, dir, nil, testenv.Program(t, "java"), "-XX:TieredStopAtLevel=1", source, "70000", "jvm.hprof").expect(0)
	spawn(t, dir, nil, binary, "analyze", "jvm.hprof", "--only", "heap").
		expect(0, "10,000  Heap$Order", "static Heap.orders", "10,000  Heap$Order.name")
}
