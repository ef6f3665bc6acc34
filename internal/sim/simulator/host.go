package simulator

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	online = "device"
	// protocolVersion is that of every adb program since 2019. One of another version kills the server.
	protocolVersion = 41
	maxV1Request    = 4096
)

// serve answers one client: requests to the server itself, and then perhaps one to a device.
func (s *Server) serve(l *link) {
	request, err := l.readRequest()
	if err != nil {
		return
	}
	choice, service := parseHostRequest(request)
	if transport, isSwitch := parseSwitch(service); isSwitch {
		s.serveDevice(l, transport, strings.HasPrefix(service, "tport:"))
		return
	}
	if strings.HasPrefix(service, "wait-for-") {
		if _, err := s.choose(choice); l.accept(err) {
			l.accept(nil)
		}
		return
	}
	if answer, err := s.answer(choice, service); l.accept(err) {
		fmt.Fprintf(l, "%04x%s", len(answer), answer)
	}
}

// choice is how a request names a device. The zero value means the only one.
type choice struct {
	serial    string
	transport int
}

func parseHostRequest(request string) (choice, string) {
	if rest, ok := strings.CutPrefix(request, "host-transport-id:"); ok {
		id, service, _ := strings.Cut(rest, ":")
		return byTransport(id), service
	}
	if rest, ok := strings.CutPrefix(request, "host-serial:"); ok { // a serial may hold colons
		if i := strings.LastIndex(rest, ":"); i >= 0 {
			return choice{serial: rest[:i]}, rest[i+1:]
		}
	}
	_, service, _ := strings.Cut(request, ":")
	return choice{}, service
}

func byTransport(id string) choice {
	n, _ := strconv.Atoi(id)
	return choice{transport: cmp.Or(n, -1)}
}

// parseSwitch recognises a request that hands the connection over to a device.
func parseSwitch(service string) (choice, bool) {
	for _, prefix := range []string{"transport:", "tport:serial:"} {
		if serial, ok := strings.CutPrefix(service, prefix); ok {
			return choice{serial: serial}, true
		}
	}
	if id, ok := strings.CutPrefix(service, "transport-id:"); ok {
		return byTransport(id), true
	}
	return choice{}, service == "transport-any" || service == "tport:any"
}

func (s *Server) answer(c choice, service string) (string, error) {
	switch service {
	case "version":
		return fmt.Sprintf("%04x", protocolVersion), nil
	case "devices", "devices-l":
		return s.list(service == "devices-l"), nil
	case "host-features":
		return "shell_v2,stat_v2,cmd", nil
	case "features", "get-state", "get-serialno":
		d, err := s.choose(c)
		switch {
		case err != nil:
			return "", err
		case service == "get-state":
			return online, nil
		case service == "get-serialno":
			return d.serial, nil
		case d.shellV2:
			return "shell_v2,stat_v2,cmd", nil
		}
		return "", nil
	}
	if address, ok := strings.CutPrefix(service, "connect:"); ok {
		return s.connect(address), nil
	}
	return "", errors.New("unknown host service")
}

func (s *Server) list(long bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list strings.Builder
	for i, d := range s.devices {
		if !d.listed() {
			continue
		}
		state := d.state
		if state == "no permissions" {
			state += " (missing udev rules? user is in the plugdev group); see [http://developer.android.com/tools/device.html]"
		}
		if !long {
			fmt.Fprintf(&list, "%s\t%s\n", d.serial, state)
			continue
		}
		fmt.Fprintf(&list, "%-22s %s", d.serial, state)
		if !d.onNetwork() && !d.phone.NoUSBPort && !strings.Contains(d.serial, "._adb") {
			fmt.Fprintf(&list, " usb:1-%d", i+1)
		}
		if state == online {
			fmt.Fprintf(&list, " product:simulator model:%s device:simulator", strings.ReplaceAll(d.phone.Model, " ", "_"))
		}
		fmt.Fprintf(&list, " transport_id:%d\n", d.transport)
	}
	return list.String()
}

// connect finds a device on the network among the server's own. It never dials anything.
func (s *Server) connect(address string) string {
	d := s.Device(address)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case d == nil || !d.onNetwork() || d.unplugged:
		return fmt.Sprintf("failed to connect to '%s': Connection refused", address)
	case !d.forgotten:
		return "already connected to " + address
	}
	d.forgotten = false
	return "connected to " + address
}

// choose returns the device that a request means, or the error that adb gives.
func (s *Server) choose(c choice) (*Device, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.chooseLocked(c)
}

func (s *Server) chooseLocked(c choice) (*Device, error) {
	var found []*Device
	for _, d := range s.devices {
		if d.listed() && (c == choice{} || c.serial == d.serial || c.transport == d.transport) {
			found = append(found, d)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], stateError(found[0].state)
	case len(found) > 1:
		return nil, errors.New("more than one device")
	case c.serial != "":
		return nil, fmt.Errorf("device '%s' not found", c.serial)
	case c.transport != 0:
		return nil, fmt.Errorf("no device with transport id '%d'", c.transport)
	}
	return nil, errors.New("no devices/emulators found")
}

func stateError(state string) error {
	switch state {
	case online:
		return nil
	case "unauthorized":
		return errors.New("device unauthorized.\nThis adb server's $ADB_VENDOR_KEYS is not set\nOtherwise check for a confirmation dialog on your device")
	case "authorizing", "connecting":
		return errors.New("device still " + state)
	case "no permissions":
		return errors.New("insufficient permissions for device")
	}
	return errors.New("device offline")
}

func (s *Server) serveDevice(l *link, c choice, tellID bool) {
	s.mu.Lock()
	d, err := s.chooseLocked(c)
	var id int
	if err == nil {
		l.device, id = d, d.transport
	}
	s.mu.Unlock()
	if !l.accept(err) {
		return
	}
	if tellID {
		_, _ = l.Write(binary.LittleEndian.AppendUint64(nil, uint64(id))) // the next read fails too
	}
	service, err := l.readRequest()
	if err != nil || !l.admit(service) {
		return
	}
	name, command, _ := strings.Cut(service, ":")
	name, options, _ := strings.Cut(name, ",")
	framed := strings.Contains(options, "v2")
	switch {
	case !d.shellV2 && (framed || len(service) > maxV1Request), name != "shell" && name != "exec" && name != "sync":
		l.accept(errors.New("closed"))
	case name == "sync":
		l.open()
		d.phone.serveSync(l)
	default:
		l.open()
		d.phone.serveShell(l, command, shellMode{framed: framed, terminal: !framed || strings.Contains(options, "pty"), crlf: name == "shell" && d.phone.SDK < 24})
	}
}
