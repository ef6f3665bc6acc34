package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/sim/simulator"
)

const manySimulatedDevices, maxSimulatedDevices = 10, 500

func simulateCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name:    "simulate",
		Summary: "run an adb server with simulated devices, to try scripts without phones",
		Description: `It listens on loopback, prints its address and runs until Ctrl-C. Each device has the app
com.example. Its traces are made up, and say so.

   capture simulate --devices 3 --failing 1 &
   capture --server 127.0.0.1:5038 --all --app com.example --time 2s -o results/
   adb -P 5038 devices`,
	}
	var l simulator.Lineup
	var port int
	f := c.Main()
	f.Int(&l.Count, "devices", "simulate `N` devices, up to 500").Default("1")
	f.Int(&port, "port", "listen on `PORT`; 0 takes a free one").Default("5038")
	f.Int(&l.SDK, "sdk", "the devices' API `LEVEL`, from 23 to 36").
		Default(strconv.Itoa(simulator.DefaultSDK)).OwnVariable()
	f.Int(&l.Failing, "failing", "make traced refuse every session on the last `N` devices")
	f.String(&l.SerialPrefix, "serial-prefix", "name the devices `PREFIX`-1, PREFIX-2 and so on").Default("sim")
	f.Duration(&l.SlowStart, "slow-start", "add `TIME` to the app's startup, to try a regression gate").
		AtLeast(0, "cannot be negative")
	f.Duration(&l.ANRAfter, "anr-after", "make the app stop responding this `TIME` into each capture").
		AtLeast(0, "cannot be negative")
	f.Duration(&l.CrashAfter, "crash-after", "make the app crash this `TIME` into each capture").
		AtLeast(0, "cannot be negative")
	small := f.Switch(&l.SmallTraces, "small-traces",
		"write an eighth of the frames, as is the default from 10 devices on; =false turns it off")
	c.Run = func(ctx context.Context, _ []string) error {
		if err := cmp.Or(
			checkRange("--devices", l.Count, 0, maxSimulatedDevices), checkRange("--port", port, 0, 65535),
			checkRange("--sdk", l.SDK, 23, 36), checkRange("--failing", l.Failing, 0, l.Count),
		); err != nil {
			return err
		}
		if !small.IsGiven() { // phones make their traces on their own processors, where these share the host's
			l.SmallTraces = l.Count >= manySimulatedDevices
		}
		address := fmt.Sprint("127.0.0.1:", port)
		server, err := simulator.Start(simulator.Options{Address: address, Devices: l.Devices()})
		if err != nil {
			return fmt.Errorf("%w; choose another port with --port", err)
		}
		defer server.Close()
		ctx, cancel := con.UntilSignal(ctx)
		defer cancel()
		fmt.Fprintln(con.Stdout, server.Addr())
		con.Notef("The simulated devices are ready for --server %s. Ctrl-C ends them.", server.Addr())
		<-ctx.Done()
		return nil
	}
	return c
}

func checkRange(what string, value, lowest, highest int) error {
	if value < lowest || value > highest {
		return exit.Usagef("%s must be from %d to %d, not %d", what, lowest, highest, value)
	}
	return nil
}
