package e2e

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
)

// bridge relays a Unix socket to the guest's adb server, and says that the device has no features,
// as DeviceFarmer's does. gadb cannot use such a socket, so every transfer takes the stream too.
func (s *station) bridge() string {
	path := filepath.Join(s.dir, "adb")
	listener, err := net.Listen("unix", path)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, s.ServerAddress)
		}
	}()
	return "localfilesystem:" + path
}

func relay(client net.Conn, address string) {
	defer client.Close()
	request := make([]byte, 4096)
	n, _ := client.Read(request)
	if bytes.HasSuffix(request[:n], []byte(":features")) {
		_, _ = io.WriteString(client, "OKAY0000")
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, io.MultiReader(bytes.NewReader(request[:n]), client))
	}()
	_, _ = io.Copy(client, server)
}

func TestADeviceWithoutShellV2(t *testing.T) {
	s := newStation(t, 34)
	server := s.bridge()
	p := s.capture("--server", server, "-p", "cpu,apps", "-o", "trace.pb").await("Recording")
	s.mark("before")
	s.Cut() // which hangs up the shell's terminal
	p.await("Lost the device")
	s.Restore(t)
	p.await("Reconnected")
	s.mark("after")
	p.signal(os.Interrupt).expect(0, "Saved trace.pb")
	s.expectMarks("trace.pb", "before", "after")

	s.capture("--server", server, "start", "-p", "cpu", "-t", "1s").expect(0)
	want := s.Shell(t, "sha256sum -b "+s.PadTrace(t, 2))
	cut := s.CutAfter(1_000_000)
	p = s.capture("--server", server, "stop", "-o", "resumed.pb", "--no-analyze", "--json")
	<-cut
	p.await("Lost the device")
	s.Restore(t)
	p.expect(0, want)
	s.expectClean()
}
