// Package rig gives tests a device made of real parts: Android's adbd, mksh and toybox, and
// Perfetto's daemons, on a Linux kernel in QEMU. The script build makes the guest, and
// TEST_RIG_DIR names its folder.
package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/capture/capture/internal/base/child"
	"github.com/capture/capture/internal/testkit/testenv"
)

// guestTimeout is generous, since the guest is emulated and may share its cores.
const guestTimeout = 3 * time.Minute

// Guest is a running guest with an adb server of its own.
type Guest struct {
	// ServerAddress is the adb server's host:port, and Serial the guest's name there.
	ServerAddress, Serial string

	dir    string // of its console log and adb's keys
	qemu   *child.Process
	server *child.Process
	cable  *cable
}

// Boot starts a guest that claims to be of an API level, and stops it when the test ends.
// Booting takes seconds, so most tests should share a guest through a Pool.
func Boot(t testing.TB, sdk int) *Guest {
	t.Helper()
	g := boot(t, sdk)
	t.Cleanup(g.close)
	return g
}

// BootSteady is Boot for a guest with binder, a disk, swap and cgroups, whose clock does not depend on the host's load.
// That clock leaps ahead whenever the guest is idle, so whatever is timed must happen within one call of Shell.
func BootSteady(t testing.TB) *Guest {
	t.Helper()
	g := boot(t, 34, "--steady")
	t.Cleanup(g.close)
	return g
}

// Pool shares one guest between the tests of a package, which must not run in parallel.
// The zero value is ready; TestMain calls Close.
type Pool struct {
	mu    sync.Mutex
	guest *Guest
}

// Get returns the guest, connected, claiming an API level. The first call boots it.
func (p *Pool) Get(t testing.TB, sdk int) *Guest {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.guest == nil {
		p.guest = boot(t, sdk)
	}
	p.guest.Restore(t)
	p.guest.Shell(t, "setprop ro.build.version.sdk "+strconv.Itoa(sdk))
	return p.guest
}

// Close stops the guest, if one was booted.
func (p *Pool) Close() {
	if p.guest != nil {
		p.guest.close()
	}
}

func imageDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("TEST_RIG_DIR")
	if dir == "" {
		t.Skip("no rig: run test/rig/build DIR and set TEST_RIG_DIR to DIR")
	}
	if _, err := os.Stat(filepath.Join(dir, "initramfs")); err != nil {
		t.Fatalf("TEST_RIG_DIR must be the absolute path of a folder that test/rig/build made: %v", err)
	}
	return dir
}

// Tracebox returns the path of a script that stands in for tracebox once it is pushed to a guest.
func Tracebox(t testing.TB) string {
	t.Helper()
	return filepath.Join(testenv.Root(t), "test", "rig", "tracebox")
}

func boot(t testing.TB, sdk int, flags ...string) *Guest {
	t.Helper()
	image := imageDir(t)
	testenv.Program(t, "adb")
	testenv.Program(t, "qemu-system-x86_64")
	g, booted := &Guest{ServerAddress: freeAddress(t)}, false
	defer func() {
		if !booted {
			g.close()
		}
	}()
	var err error
	g.dir, err = os.MkdirTemp("", "rig")
	must(t, err)
	adbd, console := freeAddress(t), filepath.Join(g.dir, "console.log")
	qemu := exec.Command(filepath.Join(testenv.Root(t), "test", "rig", "boot"), flags...)
	qemu.Args = append(qemu.Args, image, portOf(adbd), strconv.Itoa(sdk), console)
	qemu.Stderr = os.Stderr
	g.qemu, err = child.Start(qemu)
	must(t, err)
	await(t, "the guest to boot", func() error {
		if log, _ := os.ReadFile(console); !strings.Contains(string(log), "adbd started") {
			return fmt.Errorf("its console says:\n%s", log)
		}
		return nil
	})
	g.cable, err = newCable(adbd)
	must(t, err)
	g.Serial = g.cable.address()
	g.StartServer(t)
	booted = true
	return g
}

func (g *Guest) close() {
	g.stopServer()
	if g.cable != nil {
		g.cable.close()
	}
	end(g.qemu)
	_ = os.RemoveAll(g.dir)
}

func end(p *child.Process) {
	if p != nil {
		p.Kill()
		_ = p.Wait() // it reports the kill
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(guestTimeout)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func freeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func portOf(address string) string {
	return address[strings.LastIndex(address, ":")+1:]
}

// Env returns the variables that point adb and capture at this guest, and keep an adb server that
// they start away from other devices. Append them to os.Environ().
func (g *Guest) Env() []string {
	return []string{
		"ADB_SERVER_SOCKET=tcp:" + portOf(g.ServerAddress), "ANDROID_ADB_SERVER_PORT=" + portOf(g.ServerAddress),
		"ANDROID_SERIAL=" + g.Serial, "ADB_MDNS=0", "ADB_EMU=0", "ADB_USB=0",
	}
}

// Command returns a run of the adb program on this guest.
func (g *Guest) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "adb", args...)
	cmd.Env = append(append(os.Environ(), g.Env()...), "HOME="+g.dir)
	return cmd
}

func (g *Guest) adb(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), guestTimeout) // not the test's: it also runs in clean-ups
	defer cancel()
	output, err := g.Command(ctx, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("adb %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output)), err
}

// Shell runs a script on the guest and returns its trimmed output. The test fails if the script does.
func (g *Guest) Shell(t testing.TB, script string) string {
	t.Helper()
	output, err := g.adb("shell", script)
	must(t, err)
	return output
}

// StartApp runs a process of that name until the test ends, and returns its pid. Ten times a second
// it writes a slice "work" with a child "inflate", and the counter "rounds".
func (g *Guest) StartApp(t testing.TB, name string) int {
	t.Helper()
	output := g.Shell(t, "start-app "+name)
	pid, err := strconv.Atoi(output)
	must(t, err)
	t.Cleanup(func() {
		g.Restore(t)
		g.Shell(t, fmt.Sprintf("kill %d; rm -f /tmp/app-%[1]d", pid))
	})
	return pid
}

// Cut breaks the connection between the adb server and the guest, and keeps it broken.
func (g *Guest) Cut() { g.cable.cutAfter(0) }

// CutAfter cuts the connection once the guest has sent n more bytes. The channel is closed then.
func (g *Guest) CutAfter(n int64) <-chan struct{} { return g.cable.cutAfter(n) }

// Sent returns how many bytes the guest has sent to adb servers.
func (g *Guest) Sent() int64 { return g.cable.sent() }

// Restore undoes Cut and KillServer, and waits until the guest answers.
func (g *Guest) Restore(t testing.TB) {
	t.Helper()
	g.cable.mend()
	g.StartServer(t)
}

// KillServer ends the adb server: with SIGKILL, unless it is one that another program started.
func (g *Guest) KillServer() { g.stopServer() }

func (g *Guest) stopServer() {
	end(g.server)
	if g.server = nil; g.probeServer() == nil {
		_, _ = g.adb("kill-server") // it may be ending by itself
	}
}

func (g *Guest) probeServer() error {
	conn, err := net.Dial("tcp", g.ServerAddress)
	if err != nil {
		return err
	}
	return conn.Close()
}

// StartServer starts the adb server unless one runs, connects it, and waits until the guest answers.
func (g *Guest) StartServer(t testing.TB) {
	t.Helper()
	if g.probeServer() != nil {
		end(g.server)
		var err error
		g.server, err = child.Start(g.Command(context.Background(), "nodaemon", "server"))
		must(t, err)
		await(t, "the adb server", g.probeServer)
	}
	await(t, "the guest to answer", func() error {
		_, err := g.adb("shell", "true")
		if err != nil { // adb would try again by itself, but only after ten seconds
			_, _ = g.adb("disconnect", g.Serial)
			_, connectErr := g.adb("connect", g.Serial)
			err = errors.Join(err, connectErr)
		}
		return err
	})
}
