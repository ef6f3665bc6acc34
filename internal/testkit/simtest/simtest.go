// Package simtest gives tests simulated devices, reached as real ones are.
package simtest

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/sim/simulator"
)

// Lab is a simulated server and its client.
type Lab struct {
	*simulator.Server
	Client *adb.Server
}

// Start starts a server that lasts as long as the test.
func Start(t testing.TB, specs ...simulator.DeviceSpec) Lab {
	t.Helper()
	server, err := simulator.Start(simulator.Options{Address: freshAddress(), Devices: specs})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	client, err := adb.ParseServer(server.Addr())
	if err != nil {
		t.Fatal(err)
	}
	return Lab{server, client}
}

// freshAddress keeps one test from taking the port of another's paused server, where the system
// has more than one loopback address.
func freshAddress() string {
	if runtime.GOOS != "linux" {
		return ""
	}
	return fmt.Sprintf("127.1.%d.%d:0", rand.IntN(256), 1+rand.IntN(254))
}

// Phone returns the simulator's side of the first device.
func (l Lab) Phone() *simulator.Device { return l.Devices()[0] }

// Device returns the client's side of the first device.
func (l Lab) Device(t testing.TB) *adb.Device {
	t.Helper()
	devices, err := l.Client.Devices(t.Context())
	if err != nil || len(devices) == 0 {
		t.Fatalf("%d devices, %v", len(devices), err)
	}
	return devices[0]
}

// Leftovers lists the files in the folders where captures keep theirs.
func Leftovers(phone *simulator.Device) []string {
	return append(phone.Files("/data/local/tmp"), phone.Files("/data/misc/perfetto-traces")...)
}
