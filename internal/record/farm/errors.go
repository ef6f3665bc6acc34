package farm

import (
	"context"
	"errors"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/install"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/lease"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/recorder"
)

// The ids of errors that are not plain faults of a device, adb or the host.
const (
	Abandoned       results.ErrorID = "abandoned"
	BadConfig       results.ErrorID = "bad_config"
	SeveralCaptures results.ErrorID = "several_captures"
	IncompleteTrace results.ErrorID = "incomplete_trace"
	OverBudget      results.ErrorID = "over_budget"
	AnotherJob      results.ErrorID = "another_job"
)

// Describe gives an error its stable id, and says whether trying again unchanged can help.
func Describe(err error) results.Error {
	for _, kind := range []struct {
		err       error
		id        results.ErrorID
		retryable bool
	}{
		{errCancelled, results.Cancelled, true},
		{context.Canceled, results.Cancelled, true},
		{errNoCapture, "no_capture", false},
		{errSeveralCaptures, SeveralCaptures, false},
		{ErrAnotherJob, AnotherJob, false},
		{recorder.ErrOutput, "cannot_save", false},
		{recorder.ErrUnsupported, "unsupported", false},
		{recorder.ErrBadConfig, BadConfig, false},
		{recorder.ErrRejected, "rejected", true},
		{recorder.ErrNoSpace, "device_full", false},
		{recorder.ErrNoTrace, "no_trace", true},
		{adb.ErrNotInstalled, "adb_not_installed", false},
		{adb.ErrNoServer, "no_server", true},
		{adb.ErrNoDevice, "no_device", true},
		{adb.ErrSeveralDevices, "several_devices", false},
		{adb.ErrNotFound, "device_not_found", true},
		{adb.ErrUnauthorized, "unauthorized", false},
		{adb.ErrOffline, "offline", true},
		{adb.ErrNoPermissions, "no_permissions", false},
		{adb.ErrDisconnected, "disconnected", true},
		{launch.ErrFailed, results.LaunchFailed, false},
		{install.ErrInstall, "install_failed", false},
		{install.ErrCompile, "compile_failed", false},
		{lease.ErrHeld, "device_busy", true},
		{lease.ErrLost, results.LeaseLost, true},
		{errBefore, results.CommandFailed, true},
		{errTooHot, "too_hot", true},
	} {
		if errors.Is(err, kind.err) {
			return results.Error{ID: kind.id, Message: err.Error(), Retryable: kind.retryable}
		}
	}
	return results.Error{ID: "fault", Message: err.Error(), Retryable: true}
}
