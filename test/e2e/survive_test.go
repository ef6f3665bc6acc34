package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/testkit/testenv"
)

const killed = -1

func TestFaultsWhileRecording(t *testing.T) {
	for name, fault := range map[string]func(*station, *process) *process{
		"cable cut": func(s *station, p *process) *process {
			s.Cut()
			p.await("Lost the device")
			s.Restore(s.t)
			return p.await("Reconnected")
		},
		// Nobody but capture starts the server again, and connects it to the guest.
		"server killed": func(s *station, p *process) *process {
			s.KillServer()
			return p.await("Reconnected")
		},
		"capture killed": func(_ *station, p *process) *process {
			p.signal(os.Kill).expect(killed)
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStation(t, 34)
			p := s.capture("-p", "cpu,apps", "-o", "trace.pb").await("Recording")
			s.mark("before")
			p = fault(s, p)
			s.mark("after")
			if p == nil {
				p = s.capture("stop", "-o", "trace.pb")
			} else {
				p.signal(os.Interrupt)
			}
			p.expect(0, "Saved trace.pb")
			s.expectMarks("trace.pb", "before", "after")
			s.expectClean()
		})
	}
}

// On a phone, init kills all that adbd started whenever it restarts adbd.
func TestACaptureOutlivesAllThatADBStarted(t *testing.T) {
	const restart = "kill -9 $(pidof perfetto adbd)"
	for name, flags := range map[string][]string{"streamed": nil, "ring": {"--ring"}} {
		t.Run(name, func(t *testing.T) {
			s := newStation(t, 34)
			s.capture(append([]string{"start", "-p", "cpu,apps"}, flags...)...).expect(0)
			s.mark("before")
			_ = s.Command(t.Context(), "shell", restart).Run() // it loses its own connection
			s.Restore(t)
			s.mark("after")
			if flags != nil {
				s.capture("snapshot", "-o", "snapshot.pb", "--strict").expect(0)
				s.expectMarks("snapshot.pb", "before", "after")
			}
			s.capture("stop", "-o", "trace.pb", "--strict").expect(0)
			s.expectMarks("trace.pb", "before", "after")
			s.expectClean()
		})
	}
}

func TestFaultsWhilePulling(t *testing.T) {
	stop := func(s *station) *process { return s.capture("stop", "-o", "trace.pb", "--no-analyze") }
	midway := func(s *station) *process {
		sent, p := s.Sent(), stop(s)
		testenv.Eventually(t, "3 MB to be pulled", func() bool { return s.Sent() >= sent+3_000_000 })
		return p
	}
	for name, pull := range map[string]func(*station){
		"cable cut": func(s *station) {
			cut, p := s.CutAfter(3_000_000), stop(s)
			<-cut
			p.await("Lost the device")
			s.Restore(s.t)
			p.expect(0, "Reconnected")
		},
		"server killed": func(s *station) {
			p := midway(s)
			s.KillServer()
			p.expect(0, "Reconnected")
		},
		"capture killed": func(s *station) {
			midway(s).signal(os.Kill).expect(killed)
			stop(s).expect(0)
		},
		"two interrupts": func(s *station) {
			p := midway(s).signal(os.Interrupt)
			time.Sleep(50 * time.Millisecond) // or the second is taken for an echo of the first
			p.signal(os.Interrupt).expect(130, "capture stop")
			stop(s).expect(0)
		},
		"host disk full": func(s *station) {
			spawn(s.t, s.dir, s.Env(), "sh", "-c", `ulimit -f 1000; exec "$0" stop -o trace.pb`, binary).expect(1, "cannot save", "Collect it with")
			stop(s).expect(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStation(t, 34)
			s.capture("start", "-p", "cpu", "-t", "1s").expect(0)
			want, _, _ := strings.Cut(s.Shell(t, "sha256sum "+s.PadTrace(t, 16)), " ")
			pull(s)
			saved, _ := os.ReadFile(filepath.Join(s.dir, "trace.pb"))
			if files, _ := os.ReadDir(s.dir); fmt.Sprintf("%x", sha256.Sum256(saved)) != want || len(files) != 1 {
				t.Errorf("saved %d bytes that differ from the guest's, or left more files: %v", len(saved), files)
			}
			s.expectClean()
		})
	}
}

func TestAnInterruptThatAlsoEndsOurReaderStillSaves(t *testing.T) {
	s := newStation(t, 34)
	const script = `{ sh -c 'echo $$ >pid; exec "$0" -p cpu -o trace.pb' "$0" 2>&1; echo $? >code; } | grep -q Recording &
until [ -s pid ] && "$0" status | grep -q recording; do sleep 0.2; done
sleep 1; kill -TERM $(cat pid); wait; echo exit $(cat code)`
	spawn(t, s.dir, s.Env(), "sh", "-c", script, binary).expect(0, "exit ")
	if s.count("trace.pb", "SELECT COUNT(*) FROM sched") == 0 {
		t.Error("the trace is empty")
	}
	s.expectClean()
}
