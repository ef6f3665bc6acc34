package rig

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/capture/capture/internal/sim/tracegen"
)

// PadTrace waits until capture's session has ended, then lengthens the one trace that capture has on the guest
// with packets of a kind that readers skip. It returns the trace's path.
func (g *Guest) PadTrace(t testing.TB, megabytes int) string {
	t.Helper()
	const unknownField, packetBytes = 2000, 50_000
	var block tracegen.Msg
	noise, random := make([]byte, packetBytes), rand.NewChaCha8([32]byte{})
	for range 1_000_000 / packetBytes {
		_, _ = random.Read(noise)
		block = block.Sub(1, tracegen.Msg{}.Sub(unknownField, noise))
	}
	return g.changeTrace(t, block, "cat $(for i in $(seq "+strconv.Itoa(megabytes)+"); do echo /tmp/padding; done) >>$trace")
}

// ReplaceTrace is PadTrace, but puts other data in the trace's place.
func (g *Guest) ReplaceTrace(t testing.TB, data []byte) string {
	t.Helper()
	return g.changeTrace(t, data, "cat /tmp/padding >$trace && rm /tmp/padding")
}

func (g *Guest) changeTrace(t testing.TB, padding []byte, script string) string {
	t.Helper()
	local := filepath.Join(t.TempDir(), "padding")
	if err := os.WriteFile(local, padding, 0o666); err != nil {
		t.Fatal(err)
	}
	if output, err := g.Command(t.Context(), "push", local, "/tmp/padding").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return g.Shell(t, `while perfetto --query | grep -q capture-; do sleep 0.1; done
trace=$(echo /data/misc/perfetto-traces/capture-*.pftrace)
`+script+` && echo $trace`)
}
