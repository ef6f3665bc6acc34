package main

import (
	"context"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/record/doctor"
)

func devicesCommand(con *console.Console) *cli.Command {
	c := &cli.Command{Name: "devices", Summary: "list every device with its state, model and API level"}
	job := newJobFlags(c)
	job.declareServer()
	job.declareDemo()
	asJSON := declareJSON(c)
	c.Run = func(ctx context.Context, _ []string) error {
		return job.withDevices(con, func() error {
			return doctor.PrintDevices(ctx, con, job.Selection.Servers, *asJSON)
		})
	}
	return c
}

func doctorCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name:    "doctor",
		Summary: "check that a device, and an app on it, can be traced",
		Description: `Changes nothing on the device. Exits 1 if a check fails; warnings do not.

  capture doctor --app com.example
  capture doctor --categories --sources`,
	}
	var o doctor.Options
	var apps appNames
	job, f := newJobFlags(c), c.Main()
	job.declareSerial()
	job.declareServer()
	job.declareDemo()
	apps.declare(f, "app a", "check that `PACKAGE` can be traced and profiled; repeatable")
	f.Switch(&o.ListCategories, "categories", "list the device's atrace categories")
	f.Switch(&o.ListSources, "sources", "list the device's data sources")
	asJSON := declareJSON(c)
	c.Run = func(ctx context.Context, _ []string) error {
		o.Apps = apps.named()
		return job.withOneDevice(con, "doctor checks one device at a time", func() error {
			return doctor.Examine(ctx, job.Selection, o).Print(con, *asJSON)
		})
	}
	return c
}
