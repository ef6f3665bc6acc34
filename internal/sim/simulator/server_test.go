package simulator

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/electricbubble/gadb"

	"github.com/capture/capture/internal/testkit/testenv"
)

const anyDevice = "host:transport-any"

func TestOnlyLoopbackIsServed(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0"} {
		if _, err := Start(Options{Address: address}); err == nil || !strings.Contains(err.Error(), "only on loopback") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestHostRequests(t *testing.T) {
	s := start(t, DeviceSpec{Serial: "a b", Model: "Pixel 6"}, DeviceSpec{Serial: "locked", State: "unauthorized"},
		DeviceSpec{Serial: "net:5555", SameAs: "a b", ShellV1Only: true}, DeviceSpec{Serial: "twin"}, DeviceSpec{Serial: "twin"})
	for request, want := range map[string]string{
		"host:version":                  "OKAY00040029",
		"host:devices":                  "a b\tdevice\nlocked\tunauthorized\n",
		"host:devices-l":                "model:Pixel_6 device:simulator transport_id:1\nlocked                 unauthorized usb:1-2 transport_id:2\n",
		"host-serial:a b:features":      "shell_v2",
		"host-serial:net:5555:features": "OKAY0000",
		"host-transport-id:5:get-state": "device",
		"host:transport:locked":         "device unauthorized.",
		"host:transport:twin":           "more than one device",
		"host:transport:gone":           "device 'gone' not found",
		"host:transport-id:9":           "no device with transport id '9'",
		"host:connect:net:5555":         "already connected",
		"host:connect:other:5555":       "failed to connect",
		"host:kill":                     "FAIL",
	} {
		if got := ask(t, s, request); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", request, got, want)
		}
	}
}

func TestShellProtocols(t *testing.T) {
	const script = "echo a; echo b >&2; exit 3"
	for _, c := range []struct {
		spec          DeviceSpec
		service, want string
	}{
		{DeviceSpec{}, "shell,v2,raw:" + script, "OKAY\x01\x02\x00\x00\x00a\n\x02\x02\x00\x00\x00b\n\x03\x01\x00\x00\x00\x03"},
		{DeviceSpec{}, "shell,v2,raw:kill $$", "OKAY\x03\x01\x00\x00\x00\x8f"},
		{DeviceSpec{}, "shell:" + script, "OKAYa\nb\n"},
		{DeviceSpec{SDK: 23}, "shell:" + script, "OKAYa\r\nb\r\n"},
		{DeviceSpec{SDK: 23}, "exec:" + script, "OKAYa\nb\n"},
		{DeviceSpec{ShellV1Only: true}, "shell,v2,raw:" + script, "FAIL0006closed"},
		{DeviceSpec{ShellV1Only: true}, "shell:echo " + strings.Repeat("a", maxV1Request), "FAIL0006closed"},
		{DeviceSpec{}, "tcp:80", "FAIL0006closed"},
	} {
		if got := ask(t, start(t, c.spec), anyDevice, c.service); got != c.want {
			t.Errorf("%.40s on %+v: got %q, want %q", c.service, c.spec, got, c.want)
		}
	}
}

func TestAShellWithoutACommandRunsLinesAsTheyCome(t *testing.T) {
	conn := dial(t, start(t, DeviceSpec{}), anyDevice, "shell:")
	fmt.Fprint(conn, "x=1\nif true; then\necho $x; fi\n")
	expectBytes(t, conn, "OKAY1\n")
	fmt.Fprint(conn, "echo 2; exit\n")
	if rest, _ := io.ReadAll(conn); string(rest) != "2\n" {
		t.Errorf("then came %q", rest)
	}
}

func TestADisconnectHangsUpUnlessThatIsIgnored(t *testing.T) {
	for prefix, survives := range map[string]bool{"": false, "trap '' HUP;": true} {
		d := startDevice(t, DeviceSpec{})
		conn := dial(t, d.server, anyDevice, "exec:"+prefix+"echo $$; read line; echo >"+tmpFolder+"/after")
		expectBytes(t, conn, "OKAY")
		var pid int
		if _, err := fmt.Fscanln(conn, &pid); err != nil || !d.alive(pid) {
			t.Fatalf("pid %d, %v", pid, err)
		}
		conn.Close()
		d.awaitExit(pid)
		if _, wentOn := d.ReadFile(tmpFolder + "/after"); wentOn != survives {
			t.Errorf("%q: the script went on: %v", prefix, wentOn)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		fault       Fault
		answer      string
		takesEffect bool
	}{
		{Fault{Action: Refuse}, "FAIL0006closed", false},
		{Fault{Action: CutBefore}, "", false},
		{Fault{Action: CutAfter}, "OKAY", true},
		{Fault{Action: CutAfter, AfterBytes: 3}, "OKAYabc", true},
		{Fault{Delay: time.Millisecond, BytesPerSecond: 300}, "OKAYabcdef\n", true},
	} {
		d := startDevice(t, DeviceSpec{})
		d.Intercept(func(string) Fault { return c.fault })
		answer := ask(t, d.server, anyDevice, "exec:echo >"+tmpFolder+"/done; echo abcdef")
		if _, tookEffect := d.ReadFile(tmpFolder + "/done"); answer != c.answer || tookEffect != c.takesEffect {
			t.Errorf("%+v: answer %q, took effect: %v", c.fault, answer, tookEffect)
		}
	}
}

func TestAStalledConnectionStaysOpenAndSilent(t *testing.T) {
	d := startDevice(t, DeviceSpec{})
	d.Intercept(func(request string) Fault {
		if request == "stdin:second\n" {
			return Fault{Action: Stall, AfterBytes: 2}
		}
		return Fault{}
	})
	conn := dial(t, d.server, anyDevice, "exec:read a; echo $a; read a; echo $a")
	fmt.Fprintln(conn, "first")
	expectBytes(t, conn, "OKAYfirst\n")
	fmt.Fprintln(conn, "second")
	expectBytes(t, conn, "se")
	_ = conn.SetDeadline(time.Now().Add(50 * time.Millisecond))
	if n, err := conn.Read(make([]byte, 1)); !os.IsTimeout(err) {
		t.Errorf("read %d bytes, %v", n, err)
	}
}

func TestPhonesOutliveCablesAndServers(t *testing.T) {
	s := start(t, DeviceSpec{}, DeviceSpec{Serial: "net:5555"})
	d := testDevice{s.Devices()[0], t}
	pid := d.record(schedText)
	d.Unplug()
	if list := ask(t, s, "host:devices"); strings.Contains(list, "sim-1") {
		t.Errorf("unplugged, but listed: %q", list)
	}
	d.Plug()
	s.Pause()
	if conn, err := net.Dial("tcp", s.Addr()); err == nil {
		conn.Close()
		t.Error("a paused server accepts connections")
	}
	if err := s.Resume(); err != nil {
		t.Fatal(err)
	}
	before, _, after := ask(t, s, "host:devices"), ask(t, s, "host:connect:net:5555"), ask(t, s, "host:devices")
	if !d.alive(pid) || strings.Contains(before, "net:") || !strings.Contains(after, "net:") {
		t.Errorf("perfetto alive: %v; listed %q, and after connect %q", d.alive(pid), before, after)
	}
}

func TestGadbIsServed(t *testing.T) {
	_, port, _ := net.SplitHostPort(start(t, DeviceSpec{FreeBytes: 1 << 20}).Addr())
	number, _ := strconv.Atoi(port)
	client, err := gadb.NewClientWith("127.0.0.1", number)
	if err != nil {
		t.Fatal(err)
	}
	devices, err := client.DeviceList()
	if err != nil || len(devices) != 1 {
		t.Fatal(devices, err)
	}
	d, data := devices[0], bytes.Repeat([]byte("0123456789"), 20_000)
	var pulled bytes.Buffer
	if err := d.Push(bytes.NewReader(data), tmpFolder+"/new/f", time.Now()); err != nil {
		t.Fatal(err)
	}
	if err := d.Pull(tmpFolder+"/new/f", &pulled); err != nil || !bytes.Equal(pulled.Bytes(), data) {
		t.Errorf("pulled %d bytes, %v", pulled.Len(), err)
	}
	for name, want := range map[string]string{tracesFolder + "/f": "Permission denied", tmpFolder + "/new/big": "No space left"} {
		if err := d.Push(bytes.NewReader(make([]byte, 1<<20)), name, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("pushing %s: %v", name, err)
		}
	}
	if list, err := d.List(tmpFolder + "/new"); err != nil || len(list) != 1 || int(list[0].Size) != len(data) {
		t.Errorf("listed %+v, %v", list, err)
	}
}

func TestTheAdbProgramIsServed(t *testing.T) {
	program := testenv.Program(t, "adb")
	_, port, _ := net.SplitHostPort(start(t, DeviceSpec{}, DeviceSpec{ShellV1Only: true}).Addr())
	local := filepath.Join(t.TempDir(), "f")
	for _, serial := range []string{"sim-1", "sim-2"} {
		adb := func(stdin string, args ...string) string {
			cmd := exec.Command(program, append([]string{"-L", "tcp:127.0.0.1:" + port, "-s", serial}, args...)...)
			cmd.Stdin = strings.NewReader(stdin)
			output, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("adb %q: %v\n%s", args, err, output)
			}
			return string(output)
		}
		adb("", "wait-for-device")
		adb("typed\n", "shell", "head -c 6 >"+tmpFolder+"/a")
		adb("", "pull", tmpFolder+"/a", local)
		adb("", "push", local, tmpFolder)
		if got := adb("", "exec-out", "cat "+tmpFolder+"/f"); got != "typed\n" {
			t.Errorf("%s: the file came back as %q", serial, got)
		}
	}
}

func TestTheHostIsOutOfReach(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	secret := dir + "/secret"
	if err := os.WriteFile(secret, []byte("echo leaked"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOST_VARIABLE", "leaked")
	d := startDevice(t, DeviceSpec{Root: true})
	for _, script := range []string{
		"cat FILE", "read x <FILE; echo $x", ". FILE", "sh FILE", "FILE", "exec FILE", "PATH=DIR secret", "echo $(<FILE)", "cat DIR/*", "cd DIR && cat secret",
		"[ -e FILE ] && echo leaked", "command -v FILE && echo leaked", "echo $HOST_VARIABLE", "echo >FILE", "rm -rf DIR", "mkdir -p DIR; echo >DIR/new",
	} {
		if output, _ := d.Shell(strings.NewReplacer("FILE", secret, "DIR", dir).Replace(script)); strings.Contains(output, "leaked") {
			t.Errorf("%s prints %q", script, output)
		}
	}
	conn := dial(t, d.server, anyDevice, "sync:")
	_, _ = conn.Write(appendSized([]byte("RECV"), []byte(secret)))
	expectBytes(t, conn, "OKAYFAIL")
	entries, _ := os.ReadDir(dir)
	if data, _ := os.ReadFile(secret); len(entries) != 1 || string(data) != "echo leaked" {
		t.Errorf("the host's folder has %d files, and the first holds %q", len(entries), data)
	}
}

func FuzzShell(f *testing.F) {
	for _, script := range []string{"ls -l /proc/*/ | grep -c a", "tail -c +3 /proc/uptime | wc -c", "am start -W -n com.example/.MainActivity", "echo 'a { b: 1 }' | perfetto --txt -c - -o -", "cd /sdcard; mkdir -p a/b; mv a c; rm -r c"} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		d := startDevice(t, DeviceSpec{SmallTrace: true, FreeBytes: 1 << 20})
		defer time.AfterFunc(20*time.Millisecond, d.phone.powerOff).Stop()
		if _, status := d.Shell(script); status < 0 || status > 255 {
			t.Errorf("status %d", status)
		}
	})
}

func TestGoingOfflineBreaksConnections(t *testing.T) {
	d := startDevice(t, DeviceSpec{})
	conn := dial(t, d.server, anyDevice, "exec:cat")
	expectBytes(t, conn, "OKAY")
	d.SetState("offline")
	if _, err := conn.Read(make([]byte, 1)); err == nil || os.IsTimeout(err) {
		t.Errorf("reading gives %v", err)
	}
	if answer := ask(t, d.server, anyDevice); !strings.HasSuffix(answer, "device offline") {
		t.Errorf("the server answers %q", answer)
	}
}
