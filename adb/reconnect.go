package adb

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"strings"
)

// Reconnect makes one attempt to reach the device again after a lost connection. A server that
// has restarted has forgotten its network devices, so one of those is connected anew.
func (d *Device) Reconnect(ctx context.Context) error {
	listed, err := d.Server.Devices(ctx)
	if err != nil {
		return err
	}
	for _, other := range listed {
		if d.isListedAs(ctx, other) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.transportID = other.transportID
			return other.Ready()
		}
	}
	if _, _, err := net.SplitHostPort(d.Serial); err == nil {
		if reply, _ := d.Server.query(ctx, "host:connect:"+d.Serial); strings.Contains(reply, "connected to") {
			return nil
		}
	}
	return cmp.Or(ctx.Err(), notFound(d.Serial, nil))
}

// isListedAs reports whether an entry of a later listing is this device.
func (d *Device) isListedAs(ctx context.Context, other *Device) bool {
	if other.Serial != d.Serial || d.Selector() != "" {
		return other.Serial == d.Serial && (!d.ambiguous || other.USB == d.USB)
	}
	d.mu.Lock()
	known, transportID := d.bootID, d.transportID
	d.mu.Unlock()
	if known == "" { // nothing has reached it yet
		return other.transportID == transportID
	}
	theirs, _ := other.readBootID(ctx) // one that does not answer may yet be ours on the next attempt
	return theirs == known
}

// rememberBootID notes what will find the device again, if its serial and its port cannot.
func (d *Device) rememberBootID(ctx context.Context) error {
	d.mu.Lock()
	isKnown := d.bootID != ""
	d.mu.Unlock()
	if isKnown || d.Selector() != "" {
		return nil
	}
	id, err := d.readBootID(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.bootID = id
	return err
}

func (d *Device) readBootID(ctx context.Context) (string, error) {
	c, err := d.connect(ctx, "exec:read -r id </proc/sys/kernel/random/boot_id; echo $id")
	if err != nil {
		return "", err
	}
	defer c.Close()
	defer c.closeWhenDone(ctx)()
	line, err := bufio.NewReader(io.LimitReader(c, 4096)).ReadString('\n')
	if err != nil {
		return "", cmp.Or(ctx.Err(), disconnected(err))
	}
	return line, nil
}
