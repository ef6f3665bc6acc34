package adb_test

import (
	"context"
	"fmt"
	"log"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/sim/simulator"
)

func Example() {
	// A simulated server stands in here. For the real one, use adb.DefaultServer.
	simulated, _ := simulator.Start(simulator.Options{Devices: []simulator.DeviceSpec{{SDK: 35}}})
	defer simulated.Close()
	server, _ := adb.ParseServer(simulated.Addr())

	ctx := context.Background()
	devices, err := server.Devices(ctx)
	if err != nil {
		log.Print(err)
		return
	}
	for _, device := range devices {
		output, err := device.Run(ctx, "getprop", "ro.build.version.sdk")
		fmt.Printf("%s %q %v\n", device.Serial, output.Text, err)
	}
	// Output: sim-1 "35\n" <nil>
}
