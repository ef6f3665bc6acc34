package recorder_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/presets"
	"github.com/capture/capture/recorder"
	"github.com/capture/capture/verdict"
)

func TestABadTraceMovesAGoodOneAside(t *testing.T) {
	for name, saveBad := range map[string]func(*bench) (*recorder.Result, error){
		"no sign of the app": func(b *bench) (*recorder.Result, error) {
			return b.start(presets.Request{Apps: []string{"com.absent"}}).Collect(b.t.Context(), b.output)
		},
		"a snapshot": func(b *bench) (*recorder.Result, error) {
			return b.start(presets.Request{Apps: []string{"com.absent"}, Ring: true}).Snapshot(b.t.Context(), b.output)
		},
		"unreadable": func(b *bench) (*recorder.Result, error) {
			session := b.start(presets.Request{})
			must(b.t, session.Stop(b.t.Context()))
			must(b.t, b.Phone().WriteFile(b.Phone().Sessions()[1].Output, []byte("no trace at all")))
			return session.Collect(b.t.Context(), b.output)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, simulator.DeviceSpec{})
			b.collect(b.start(presets.Request{}))
			good, _ := os.ReadFile(b.output)
			taken := strings.TrimSuffix(b.output, ".pb") + ".earlier.pb"
			must(t, os.WriteFile(taken, []byte("taken"), 0o666))

			result, err := saveBad(b)
			must(t, err)
			if result.Verdict.Status != verdict.Bad || filepath.Base(result.Earlier) != "trace.earlier.2.pb" {
				t.Fatalf("got %+v", result)
			}
			b.expectWarning(result.Earlier)
			kept, _ := os.ReadFile(result.Earlier)
			other, _ := os.ReadFile(taken)
			saved, _ := os.ReadFile(b.output)
			if !bytes.Equal(kept, good) || string(other) != "taken" || int64(len(saved)) != result.Bytes {
				t.Errorf("kept %d of %d bytes, saved %d, and the other file has %.20q", len(kept), len(good), len(saved), other)
			}
		})
	}
}

func TestATraceReplacesOneThatIsNoBetter(t *testing.T) {
	b := newBench(t, simulator.DeviceSpec{})
	for _, app := range []string{"com.absent", "com.absent", "com.example", "com.example"} {
		b.collect(b.start(presets.Request{Apps: []string{app}}))
	}
	if files, _ := os.ReadDir(filepath.Dir(b.output)); len(files) != 1 {
		t.Errorf("the folder has %v", files)
	}
}
