package adb

import (
	"errors"
	"strings"
)

// The errors of this package wrap one of these where it applies, and add the remedy.
var (
	ErrNotInstalled   = errors.New("adb is not installed")
	ErrNoServer       = errors.New("no adb server answers")
	ErrNoDevice       = errors.New("no device is connected")
	ErrSeveralDevices = errors.New("several devices are connected")
	ErrNotFound       = errors.New("device not found")
	ErrUnauthorized   = errors.New("device is unauthorized")
	ErrOffline        = errors.New("device is offline")
	ErrNoPermissions  = errors.New("no permissions for the device")
	// ErrDisconnected means that a connection broke or stalled. The operation may have taken effect.
	ErrDisconnected = errors.New("the connection was lost")
)

// refusal is the text of a server's FAIL reply.
type refusal string

func (r refusal) Error() string {
	line, _, _ := strings.Cut(string(r), "\n")
	return "adb refused: " + line
}

// explain turns the refusal of a device into the error that its state would give.
func (d *Device) explain(err error) error {
	text, ok := errors.AsType[refusal](err)
	if !ok {
		return err
	}
	has := func(part string) bool { return strings.Contains(string(text), part) }
	switch {
	case has("not found"), has("no device"):
		return notFound(d.Serial, nil)
	case has("unauthorized"), has("still authorizing"):
		return StateUnauthorized.problem(d.Serial)
	case has("offline"), has("still connecting"):
		return StateOffline.problem(d.Serial)
	case has("insufficient permissions"):
		return StateNoPermissions.problem(d.Serial)
	case has("more than one"):
		return ErrSeveralDevices
	}
	return disconnected(err)
}
