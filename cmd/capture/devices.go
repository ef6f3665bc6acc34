package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/results"
)

// identifyTimeout keeps one stuck device from holding up the list.
const identifyTimeout = 5 * time.Second

func devicesCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:   "devices",
		Usage:  "list every device with its state, model and API level",
		Flags:  []cli.Flag{serverFlag(), demoFlag(), &cli.BoolFlag{Name: "json", Usage: "print JSON"}},
		Before: noArguments,
		Action: func(c *cli.Context) error { return listDevices(c, con) },
	}
}

// listedDevice is a device in the output of devices.
type listedDevice struct {
	results.Device
	State adb.State `json:"state"`
	// Error says why the device cannot be used, and so why facts about it are absent.
	Error *results.Error `json:"error,omitempty"`
}

func listDevices(c *cli.Context, con *console) error {
	selection, err := selectionFromFlags(c)
	if err != nil {
		return err
	}
	endDemo, err := useDemo(c, con, &selection)
	if err != nil {
		return err
	}
	defer endDemo()
	var found []*fleet.Target
	var silent []results.Error
	for _, target := range fleet.List(c.Context, selection.Servers) {
		if target.Device == nil {
			silent = append(silent, farm.Describe(target.Err))
		} else {
			found = append(found, target)
		}
	}
	devices := make([]listedDevice, len(found))
	var group sync.WaitGroup
	for i, target := range found {
		group.Go(func() { devices[i] = identify(c.Context, target) })
	}
	group.Wait()
	failure := failuresOf("", silent, exitPartial)
	if len(silent) == len(selection.Servers) {
		failure = failuresOf("", silent, exitFault)
	}
	if c.Bool("json") {
		return errors.Join(failure, printJSON(con, struct {
			SchemaVersion int             `json:"schema_version"`
			Devices       []listedDevice  `json:"devices"`
			Errors        []results.Error `json:"errors,omitempty"`
		}{schemaVersion, devices, silent}))
	}
	if len(devices) == 0 && failure == nil {
		_, none := adb.Select(nil, "")
		con.notef("%v", none)
	}
	return errors.Join(failure, printDevices(con, devices, len(selection.Servers) > 1))
}

func identify(ctx context.Context, target *fleet.Target) listedDevice {
	var identity probe.Identity
	err := target.Err
	if err == nil {
		shell := &link.Link{Device: target.Device}
		defer shell.Close()
		ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
		defer cancel()
		if identity, err = probe.Identify(ctx, shell); errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("%w: %s does not answer; replug it", adb.ErrDisconnected, target.Serial)
		}
	}
	device := listedDevice{State: target.Device.State, Device: results.Device{
		Server: target.Server.String(), Serial: target.Serial,
		Model:    cmp.Or(identity.Model(), strings.ReplaceAll(target.Device.Model, "_", " ")),
		APILevel: identity.APILevel(), Fingerprint: identity.Fingerprint(),
		Emulator: identity.Emulator(), Simulated: probe.IsSimulated(identity.Fingerprint()),
	}}
	if err != nil {
		device.Error = new(farm.Describe(err))
	}
	return device
}

func printDevices(con *console, devices []listedDevice, withServer bool) error {
	if len(devices) == 0 {
		return nil
	}
	columns := 4
	if withServer {
		columns++
	}
	rows := [][]string{[]string{"SERIAL", "STATE", "MODEL", "API", "SERVER"}[:columns]}
	for _, device := range devices {
		level := ""
		if device.APILevel > 0 {
			level = strconv.Itoa(device.APILevel)
		}
		rows = append(rows, []string{device.Serial, string(device.State), device.Model, level, device.Server}[:columns])
	}
	err := printTable(con.stdout, rows)
	for _, device := range devices {
		if device.Error != nil {
			con.warnf("%s", device.Error.Message)
		}
	}
	return err
}
