package link_test

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
)

func TestAFrozenServerIsGivenUpOnWithoutWaitingForAStall(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0") // the kernel accepts, and nobody answers
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	server, err := adb.ParseServer(listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	server.StallTimeout = time.Hour
	l := &link.Link{Device: &adb.Device{Server: server, Serial: "a"}, MaxOutage: time.Second}
	if _, err := l.Run(t.Context(), "true"); !errors.Is(err, adb.ErrDisconnected) || !strings.Contains(err.Error(), "server has stopped answering") {
		t.Errorf("got %v", err)
	}
}

func TestASlowScriptIsNoFrozenServer(t *testing.T) {
	t.Parallel()
	l := &link.Link{Device: simtest.Start(t, simulator.DeviceSpec{}).Device(t), MaxOutage: time.Second}
	defer l.Close()
	if output, err := l.Run(t.Context(), "sleep 2.5; echo done"); err != nil || output.Text != "done\n" {
		t.Errorf("got %q, %v", output.Text, err)
	}
}

func TestANewShellHasThePreludeAndItsLossIsReported(t *testing.T) {
	t.Parallel()
	lab := simtest.Start(t, simulator.DeviceSpec{})
	var news []bool
	l := &link.Link{Device: lab.Device(t), MaxOutage: time.Minute, Prelude: "a=kept", Changed: func(lost error) { news = append(news, lost != nil) }}
	defer l.Close()
	for range 2 {
		if output, err := l.Run(t.Context(), "echo $a"); err != nil || output.Text != "kept\n" {
			t.Errorf("got %q, %v", output.Text, err)
		}
		lab.Phone().RestartADB()
	}
	if len(news) != 2 || !news[0] || news[1] {
		t.Errorf("lost: %v", news)
	}
}
