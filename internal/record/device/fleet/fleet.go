// Package fleet lists the devices of one or more adb servers, and picks those that a command is about.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/probe"
)

// listTimeout is how long one of several servers may keep the others waiting.
const listTimeout = 5 * time.Second

// Selection says which devices a command is about.
type Selection struct {
	Servers []*adb.Server
	// NamedServers says that the user chose the servers, so commands that we suggest must too.
	NamedServers bool
	// With no Serials and without All, the only device is meant.
	Serials []string
	All     bool
	// Models are patterns, of which a device's model must match one.
	Models         []string
	MinAPI, MaxAPI int
}

// Several reports whether the selection could match more than one device.
func (s Selection) Several() bool { return s.All || len(s.Serials) > 1 }

// Filters reports whether devices must be asked what they are.
func (s Selection) Filters() bool { return len(s.Models) > 0 || s.MinAPI > 0 || s.MaxAPI > 0 }

// Admits reports whether a device is of the models and API levels that were asked for.
func (s Selection) Admits(device probe.Properties) bool {
	level := device.APILevel()
	return level >= s.MinAPI && (s.MaxAPI == 0 || level <= s.MaxAPI) &&
		(len(s.Models) == 0 || slices.ContainsFunc(s.Models, func(pattern string) bool {
			return probe.ModelMatches(pattern, device.Model())
		}))
}

// Target is a device to work on, or else why a server or a serial gave none.
type Target struct {
	Server *adb.Server
	Serial string
	// Name tells the target from the others in messages.
	Name   string
	Device *adb.Device
	Err    error
}

// List returns every device of the servers, and a target with an error for each server that fails.
func List(ctx context.Context, servers []*adb.Server) []*Target {
	lists := make([][]*Target, len(servers))
	var group sync.WaitGroup
	for i, server := range servers {
		group.Go(func() { lists[i] = listServer(ctx, server, len(servers) > 1) })
	}
	group.Wait()
	return slices.Concat(lists...)
}

func listServer(ctx context.Context, server *adb.Server, oneOfSeveral bool) []*Target {
	if oneOfSeveral {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, listTimeout)
		defer cancel()
	}
	devices, err := server.Devices(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w at %s within %v; check its host", adb.ErrNoServer, server, listTimeout)
	}
	if err != nil {
		return []*Target{{Server: server, Name: server.String(), Err: err}}
	}
	var targets []*Target
	for _, device := range devices {
		target := &Target{Server: server, Serial: device.Serial, Name: device.Serial, Device: device, Err: device.Ready()}
		if name := device.Selector(); name != device.Serial {
			target.Name += " (" + cmp.Or(name, "transport_id:"+device.TransportID()) + ")"
		}
		if oneOfSeveral {
			target.Name += "@" + server.String()
		}
		targets = append(targets, target)
	}
	return targets
}

// Targets lists the selected devices. Of several, each that is missing or not ready has its error.
func (s Selection) Targets(ctx context.Context) ([]*Target, error) {
	var devices []*adb.Device
	var silent []*Target
	listed := List(ctx, s.Servers)
	byDevice := map[*adb.Device]*Target{}
	for _, target := range listed {
		if target.Device == nil {
			silent = append(silent, target)
		} else {
			devices, byDevice[target.Device] = append(devices, target.Device), target
		}
	}
	switch {
	case len(silent) == len(s.Servers), len(silent) > 0 && len(s.Serials) == 0 && !s.All:
		return nil, silent[0].Err // a silent server might have the device that was meant
	case s.All && len(devices) > 0:
		return listed, nil
	case len(s.Serials) <= 1:
		device, err := adb.Select(devices, strings.Join(s.Serials, ""))
		if err != nil {
			return nil, err
		}
		return []*Target{byDevice[device]}, device.Ready()
	}
	var targets []*Target
	for _, serial := range s.Serials {
		device, err := adb.Select(devices, serial)
		targets = append(targets, cmp.Or(byDevice[device], &Target{Server: s.Servers[0], Serial: serial, Name: serial, Err: err}))
	}
	return targets, nil
}

// AddServer adds the server at an address, unless the selection has it.
func (s *Selection) AddServer(address string) error {
	server, err := adb.ParseServer(address)
	if err != nil {
		return fmt.Errorf("--server: %w", err)
	}
	if !slices.ContainsFunc(s.Servers, func(other *adb.Server) bool { return other.String() == server.String() }) {
		s.Servers = append(s.Servers, server)
	}
	s.NamedServers = true
	return nil
}

// SetAPIRange reads a level, or a range that may have an open end.
func (s *Selection) SetAPIRange(text string) error {
	from, to, isRange := strings.Cut(strings.Replace(text, "+", "-", 1), "-")
	if !isRange {
		to = from
	}
	s.MinAPI, _ = strconv.Atoi(from)
	s.MaxAPI, _ = strconv.Atoi(to)
	isStartValid := from == "" || s.MinAPI > 0
	isEndValid := to == "" || s.MaxAPI >= max(s.MinAPI, 1)
	if from+to == "" || !isStartValid || !isEndValid {
		return fmt.Errorf("--api %q is not a level or a range, such as 34, 31-34, 31+ or -30", text)
	}
	return nil
}

// Settle fills in what the user left out. A filter means every device that passes it.
func (s *Selection) Settle(defaultSerial string) error {
	switch {
	case len(s.Serials) > 0:
	case s.All || s.Filters():
		s.All = true
	case defaultSerial != "":
		s.Serials = []string{defaultSerial}
	}
	if len(s.Servers) > 0 {
		return nil
	}
	server, err := adb.DefaultServer()
	s.Servers = []*adb.Server{server}
	return err
}
