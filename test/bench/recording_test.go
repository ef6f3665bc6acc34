package bench

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/test/rig"
)

// recordingRig times capture, and the bare adb commands that do the same, on one guest.
type recordingRig struct {
	*rig.Guest
	binary, dir string
	config      []byte
}

const bareTrace = "/data/misc/perfetto-traces/bare"

func recordingFlags() []string { return []string{"--preset", "cpu", "--app", "com.example"} }

func (r *recordingRig) capture(args ...string) *exec.Cmd {
	cmd := exec.Command(r.binary, args...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), r.Env()...)
	return cmd
}

// bare returns the times to start and to stop and pull.
func (r *recordingRig) bare(b *testing.B) (start, stop time.Duration) {
	var pid bytes.Buffer
	launch := r.Command(b.Context(), "shell", "perfetto --background-wait --txt -c - -o "+bareTrace)
	launch.Stdin, launch.Stdout = bytes.NewReader(r.config), &pid
	start = measure(b, launch).wall
	time.Sleep(2 * time.Second)
	began := time.Now()
	r.Shell(b, "kill -TERM "+pid.String())
	for r.Command(b.Context(), "shell", "[ -d /proc/"+strings.TrimSpace(pid.String())+" ]").Run() == nil {
		continue
	}
	measure(b, r.Command(b.Context(), "pull", bareTrace, filepath.Join(r.dir, "bare.pb")))
	stop = time.Since(began)
	r.Shell(b, "rm "+bareTrace)
	return start, stop
}

func (r *recordingRig) ours(b *testing.B) (start, stop time.Duration) {
	cmd := r.capture(append(recordingFlags(), "--no-analyze", "-o", "trace.pb")...)
	stderr, _ := cmd.StderrPipe()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan() && !strings.HasPrefix(lines.Text(), "Recording"); {
		continue
	}
	start = time.Since(began)
	time.Sleep(2 * time.Second)
	began = time.Now()
	_ = cmd.Process.Signal(os.Interrupt)
	said, _ := io.ReadAll(stderr)
	if err := cmd.Wait(); err != nil {
		b.Fatalf("%v: %s", err, said)
	}
	return start, time.Since(began)
}

// forks counts the processes and threads that the guest has started, which no other work on the host changes.
func (r *recordingRig) forks(b *testing.B) float64 {
	count, err := strconv.Atoi(r.Shell(b, `while read -r name count; do [ $name != processes ] || echo $count; done </proc/stat`))
	if err != nil {
		b.Fatal(err)
	}
	return float64(count)
}

// BenchmarkRecording needs the rig; see docs/testing.md.
func BenchmarkRecording(b *testing.B) {
	r := &recordingRig{Guest: rig.Boot(b, 34), binary: buildCapture(b), dir: b.TempDir()}
	var err error
	if r.config, err = r.capture(append([]string{"config"}, recordingFlags()...)...).Output(); err != nil {
		b.Fatal(err)
	}
	b.Run("start and stop", func(b *testing.B) {
		r.StartApp(b, "com.example")
		r.bare(b) // the first session after boot is slower
		var bareStarts, bareStops, starts, stops, forks []float64
		for b.Loop() {
			for range 3 { // single times vary by a third on an emulated guest
				start, stop := r.bare(b)
				bareStarts, bareStops = append(bareStarts, start.Seconds()), append(bareStops, stop.Seconds())
				before := r.forks(b)
				start, stop = r.ours(b)
				forks = append(forks, r.forks(b)-before-1) // less the shell that counts
				starts, stops = append(starts, start.Seconds()), append(stops, stop.Seconds())
			}
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(starts), "start-sec")
		b.ReportMetric(median(starts)/median(bareStarts), "start-x-bare")
		b.ReportMetric(median(stops), "stop-sec")
		b.ReportMetric(median(stops)/median(bareStops), "stop-x-bare")
		b.ReportMetric(slices.Min(forks), "forks")
	})
	b.Run("report on 100 MB", func(b *testing.B) {
		events, err := os.ReadFile(stretched(b, 100))
		if err != nil {
			b.Fatal(err)
		}
		var ratios []float64
		for b.Loop() {
			measure(b, r.capture("start", "--preset", "cpu", "--time", "1s"))
			yardstick := measure(b, r.Command(b.Context(), "pull", r.ReplaceTrace(b, events), filepath.Join(r.dir, "bare.pb")))
			ratios = append(ratios, measure(b, r.capture("stop", "-o", "trace.pb"), badTraceExit).wall.Seconds()/yardstick.wall.Seconds())
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(ratios), "x-adb-pull")
	})
	b.Run("pull 100 MB", func(b *testing.B) {
		var speeds, peaks []float64
		for b.Loop() {
			measure(b, r.capture("start", "--preset", "cpu", "--time", "1s"))
			yardstick := measure(b, r.Command(b.Context(), "pull", r.PadTrace(b, 100), filepath.Join(r.dir, "bare.pb")))
			ours := measure(b, r.capture("stop", "--no-analyze", "-o", "trace.pb"))
			speeds, peaks = append(speeds, yardstick.wall.Seconds()/ours.wall.Seconds()), append(peaks, ours.peakMiB)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(speeds), "speed-x-adb")
		b.ReportMetric(median(peaks), "peak-MiB")
	})
}
