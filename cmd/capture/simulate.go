package main

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/sim/simulator"
)

const manySimulatedDevices, maxSimulatedDevices = 10, 500

func simulateCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:  "simulate",
		Usage: "run an adb server with simulated devices, to try scripts without phones",
		Description: `It listens on loopback, prints its address and runs until Ctrl-C. Each device has the app
com.example. Its traces are made up, and say so.

   capture simulate --devices 3 --failing 1 &
   capture --server 127.0.0.1:5038 --all --app com.example --time 2s -o results/
   adb -P 5038 devices`,
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "devices", Value: 1, Usage: "simulate `N` devices"},
			&cli.IntFlag{Name: "port", Value: 5038, Usage: "listen on `PORT`; 0 takes a free one"},
			&cli.IntFlag{Name: "sdk", Value: simulator.DefaultSDK, Usage: "the devices' API `LEVEL`, from 23 to 36"},
			&cli.IntFlag{Name: "failing", Usage: "make traced refuse every session on the last `N` devices"},
			&cli.StringFlag{Name: "serial-prefix", Value: "sim", Usage: "name the devices `PREFIX`-1, PREFIX-2 and so on"},
			&cli.DurationFlag{Name: "slow-start", Usage: "add `TIME` to the app's startup, to try a regression gate"},
			&cli.BoolFlag{Name: "small-traces", Usage: "write an eighth of the frames, as is the default from 10 devices on; =false turns it off"},
		},
		Before: noArguments,
		Action: func(c *cli.Context) error {
			options, err := simulatorOptions(c)
			if err != nil {
				return err
			}
			server, err := simulator.Start(options)
			if err != nil {
				return fmt.Errorf("%w; choose another port with --port", err)
			}
			defer server.Close()
			defer collectLessOften()()
			ctx, cancel := con.untilSignal(c.Context)
			defer cancel()
			fmt.Fprintln(con.stdout, server.Addr())
			con.notef("The simulated devices are ready for --server %s. Ctrl-C ends them.", server.Addr())
			<-ctx.Done()
			return nil
		},
	}
}

func simulatorOptions(c *cli.Context) (simulator.Options, error) {
	count := c.Int("devices")
	for _, limit := range []struct {
		flag      string
		low, high int
	}{{"devices", 0, maxSimulatedDevices}, {"port", 0, 65535}, {"sdk", 23, 36}, {"failing", 0, count}} {
		if value := c.Int(limit.flag); value < limit.low || value > limit.high {
			return simulator.Options{}, usagef("--%s must be from %d to %d, not %d", limit.flag, limit.low, limit.high, value)
		}
	}
	if c.Duration("slow-start") < 0 {
		return simulator.Options{}, usagef("--slow-start cannot be negative")
	}
	// Phones make their traces on their own processors, where these share the host's.
	small := c.Bool("small-traces") || !c.IsSet("small-traces") && count >= manySimulatedDevices
	options := simulator.Options{Address: net.JoinHostPort("127.0.0.1", strconv.Itoa(c.Int("port")))}
	for i := range count {
		spec := simulator.DeviceSpec{
			Serial: fmt.Sprintf("%s-%d", c.String("serial-prefix"), i+1), SDK: c.Int("sdk"), SmallTrace: small,
			// Another server's device of the same serial is another phone.
			HardwareSerial: "SIM" + rand.Text()[:9], Seed: mathrand.Uint64(),
			Packages: []simulator.Package{{Name: simulator.DefaultApp, SlowStart: c.Duration("slow-start")}},
		}
		if i >= count-c.Int("failing") {
			spec.Rejection = "Failed to allocate tracing buffers: OOM or too many buffers"
		}
		options.Devices = append(options.Devices, spec)
	}
	return options, nil
}
