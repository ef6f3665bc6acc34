package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/results"
)

// identifyTimeout keeps one stuck device from holding up the list.
const identifyTimeout = 5 * time.Second

// listedDevice is one that a server lists.
type listedDevice struct {
	results.Device
	State adb.State `json:"state"`
	// Error says why the device cannot be used, and so why facts about it are absent.
	Error *results.Error `json:"error,omitempty"`
}

// PrintDevices lists every device, and returns an error for each server that does not answer.
func PrintDevices(ctx context.Context, con *console.Console, servers []*adb.Server, asJSON bool) error {
	devices := []*listedDevice{}
	var silent []results.Error
	var group sync.WaitGroup
	for _, target := range fleet.List(ctx, servers) {
		if target.Device == nil {
			silent = append(silent, farm.Describe(target.Err))
			continue
		}
		device := &listedDevice{Device: farm.Listed(target), State: target.Device.State}
		devices = append(devices, device)
		group.Go(func() { device.identify(ctx, target) })
	}
	group.Wait()
	failure := farm.Failures("", silent, len(silent) < len(servers))
	switch {
	case asJSON:
		return errors.Join(failure, con.PrintJSON(struct {
			SchemaVersion int             `json:"schema_version"`
			Devices       []*listedDevice `json:"devices"`
			Errors        []results.Error `json:"errors,omitempty"`
		}{console.SchemaVersion, devices, silent}))
	case len(devices) > 0:
		return errors.Join(failure, printTable(con, devices, len(servers) > 1))
	case failure == nil:
		_, none := adb.Select(nil, "")
		con.Notef("%v", none)
	}
	return failure
}

func printTable(con *console.Console, devices []*listedDevice, withServer bool) error {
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
		row := []string{device.Serial, string(device.State), device.Model, level, device.Server}
		rows = append(rows, row[:columns])
	}
	err := con.PrintTable(rows)
	for _, device := range devices {
		if device.Error != nil {
			con.Warnf("%s", device.Error.Message)
		}
	}
	return err
}

func (d *listedDevice) identify(ctx context.Context, target *fleet.Target) {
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
	d.Model, d.APILevel, d.Fingerprint = cmp.Or(identity.Model(), d.Model), identity.APILevel(), identity.Fingerprint()
	d.Emulator, d.Simulated = identity.Emulator(), probe.IsSimulated(d.Fingerprint)
	if err != nil {
		d.Error = new(farm.Describe(err))
	}
}

// PrintEvents lists a device's atrace categories, or its ftrace events, as the device prints them.
func PrintEvents(ctx context.Context, w io.Writer, selection fleet.Selection, ofFtrace bool) error {
	targets, err := selection.Targets(ctx)
	if err != nil {
		return err
	}
	shell := &link.Link{Device: targets[0].Device, MaxOutage: link.BriefWait}
	defer shell.Close()
	ask := probe.AskCategories
	if ofFtrace {
		ask = probe.AskEvents
	}
	text, err := ask(ctx, shell)
	if err == nil && text == "" {
		return errors.New("the device does not list them; some deny the shell that")
	}
	fmt.Fprint(w, safetext.Block(text))
	return err
}
