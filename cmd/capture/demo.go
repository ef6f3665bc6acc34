package main

import (
	"math/rand/v2"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/sim/simulator"
)

const (
	demoFarmSize = 3
	// demoSlowStart gives the report a startup to explain.
	demoSlowStart = 180 * time.Millisecond
)

func demoFlag() cli.Flag {
	return &cli.BoolFlag{Name: "demo", Category: devicesCategory, Usage: "use a simulated device, which runs " + simulator.DefaultApp}
}

// useDemo points the selection at simulated devices if --demo is given. The caller must call end.
func useDemo(c *cli.Context, con *console, selection *fleet.Selection) (end func(), err error) {
	if !c.Bool("demo") {
		return func() {}, nil
	}
	if selection.NamedServers {
		return nil, usagef("--demo and --server contradict each other; give one")
	}
	specs := make([]simulator.DeviceSpec, 1)
	if selection.Several() {
		specs = make([]simulator.DeviceSpec, demoFarmSize)
	}
	for i := range specs {
		specs[i].Seed = rand.Uint64()
		specs[i].Packages = []simulator.Package{{Name: simulator.DefaultApp, SlowStart: demoSlowStart}}
	}
	server, err := simulator.Start(simulator.Options{Devices: specs})
	if err != nil {
		return nil, err
	}
	end = func() { _ = server.Close() }
	demo, err := adb.ParseServer(server.Addr())
	if err != nil {
		end()
		return nil, err
	}
	selection.Servers = []*adb.Server{demo}
	con.notef("Demo: the device is simulated, and so is all that it records. Its app is %s.", simulator.DefaultApp)
	return end, nil
}
