package simulator

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/testkit/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	traceFile = tracesFolder + "/t"
	schedText = `buffers { size_kb: 4096 } data_sources { config { name: "linux.ftrace" ftrace_config { ftrace_events: "sched_switch" } } } `
)

func start(t testing.TB, specs ...DeviceSpec) *Server {
	t.Helper()
	s, err := Start(Options{Devices: specs})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// testDevice is a device with checks.
type testDevice struct {
	*Device
	t testing.TB
}

func startDevice(t testing.TB, spec DeviceSpec) testDevice {
	t.Helper()
	return testDevice{start(t, spec).Devices()[0], t}
}

// expect runs a script, which must end with status and print each text.
func (d testDevice) expect(script string, status int, texts ...string) string {
	d.t.Helper()
	output, got := d.Shell(script)
	if got != status {
		d.t.Fatalf("%s: status %d, want %d\n%s", script, got, status, output)
	}
	for _, text := range texts {
		if !strings.Contains(output, text) {
			d.t.Fatalf("%s: the output lacks %q\n%s", script, text, output)
		}
	}
	return strings.TrimSpace(output)
}

// perfetto returns the command that runs perfetto on a text config, which is sent in binary.
func (d testDevice) perfetto(config, flags string) string {
	d.t.Helper()
	encoded, err := compileText("-", config, 99)
	if err != nil || d.WriteFile(tmpFolder+"/config", encoded) != nil {
		d.t.Fatal("cannot store the config: ", err)
	}
	return "cat " + tmpFolder + "/config | perfetto -c - -o " + traceFile + " " + flags
}

// record starts a session in the background, and returns its pid once it traces.
func (d testDevice) record(config string) int {
	d.t.Helper()
	before := len(d.Sessions())
	d.expect(d.perfetto(config, "--background"), 0)
	d.await("the session", func() bool { return len(d.Sessions()) > before })
	return d.Sessions()[before].PID
}

func (d testDevice) await(what string, done func() bool) {
	d.t.Helper()
	testenv.Eventually(d.t, what, done)
}

func (d testDevice) alive(pid int) bool {
	_, err := d.phone.stat("/proc/" + strconv.Itoa(pid))
	return err == nil
}

func (d testDevice) awaitExit(pid int) {
	d.t.Helper()
	d.await("the process to end", func() bool { return !d.alive(pid) })
}

func (d testDevice) stop(pid int) {
	d.t.Helper()
	d.expect(fmt.Sprint("kill -TERM ", pid), 0)
	d.awaitExit(pid)
}

func (d testDevice) size(name string) int {
	data, _ := d.ReadFile(name)
	return len(data)
}

func (d testDevice) load(name string) *trace.Trace {
	d.t.Helper()
	data, _ := d.ReadFile(name)
	loaded, err := ingest.Read(d.t.Context(), bytes.NewReader(data), ingest.Options{Tables: trace.AllTables})
	if err != nil {
		d.t.Fatal(err)
	}
	return loaded
}

// dial sends requests. All but the last must be accepted; the connection is left before the last one's status.
func dial(t testing.TB, s *Server, requests ...string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", s.Addr())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
	for i, request := range requests {
		if fmt.Fprintf(conn, "%04x%s", len(request), request); i < len(requests)-1 {
			expectBytes(t, conn, "OKAY")
		}
	}
	return conn
}

func expectBytes(t testing.TB, r io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(r, got); string(got) != want {
		t.Fatalf("got %q, %v; want %q", got[:n], err, want)
	}
}

// ask returns all that the server sends after the last request.
func ask(t testing.TB, s *Server, requests ...string) string {
	t.Helper()
	answer, _ := io.ReadAll(dial(t, s, requests...)) // a cut connection may be reset
	return string(answer)
}
