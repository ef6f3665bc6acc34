package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/recorder"
)

func statusCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:        "status",
		Usage:       "list the captures on a device, running or waiting to be collected",
		Description: "Lists captures from any host. Asking starts a few processes on the device, which a running trace will show.",
		Flags: append(selectionFlags(),
			&cli.StringFlag{Name: "id", Usage: "list only the capture `ID`"},
			&cli.BoolFlag{Name: "json", Usage: "print JSON"}),
		Before: noArguments,
		Action: func(c *cli.Context) error {
			job, err := jobFromFlags(c)
			if err != nil {
				return err
			}
			result := perform(c, con, job, progressOptions{plain: true, quiet: true},
				func(ctx context.Context) ([]*farm.Outcome, error) { return job.Status(ctx, c.String("id")) })
			if c.Bool("json") {
				return errors.Join(result.err, printStatusJSON(con, result))
			}
			return errors.Join(result.err, printStatus(con, result))
		},
	}
}

func printStatus(con *console, result jobResult) error {
	rows := [][]string{{"DEVICE", "ID", "STATE", "STARTED", "ON DEVICE", "FROM", "APPS"}}
	for _, o := range result.outcomes {
		info := o.Session
		if len(o.Errors) > 0 {
			continue
		}
		state, started := string(info.State), ""
		if info.Attended {
			state += " (attended)"
		}
		if !info.StartedAt.IsZero() {
			started = shortDuration(time.Since(info.StartedAt).Round(time.Second)) + " ago"
		}
		rows = append(rows, []string{o.Target.Name, info.ID, state, started, units.Bytes(info.Bytes).String(), info.Host, strings.Join(info.Apps, ",")})
	}
	if len(rows) > 1 {
		return printTable(con.stdout, rows)
	}
	if result.err == nil {
		fmt.Fprintln(con.stdout, "No captures.")
	}
	return nil
}

// captureStatus is a capture in the JSON of start and status.
type captureStatus struct {
	ID        string          `json:"id,omitempty"`
	Device    results.Device  `json:"device"`
	State     recorder.State  `json:"state,omitempty"`
	Attended  bool            `json:"attended,omitempty"`
	Host      string          `json:"host,omitempty"`
	StartedAt time.Time       `json:"started_at,omitzero"`
	Bytes     int64           `json:"bytes,omitempty"`
	Apps      []string        `json:"apps,omitempty"`
	Warnings  []string        `json:"warnings,omitempty"`
	Errors    []results.Error `json:"errors,omitempty"`
}

func printStatusJSON(con *console, result jobResult) error {
	captures := []captureStatus{}
	for _, o := range result.outcomes {
		info := o.Session
		if len(o.Errors) > 0 {
			info.State = ""
		}
		captures = append(captures, captureStatus{o.ID, o.Device, info.State, info.Attended, info.Host, info.StartedAt, info.Bytes, info.Apps, o.Warnings, o.Errors})
	}
	return printJSON(con, struct {
		SchemaVersion int             `json:"schema_version"`
		Captures      []captureStatus `json:"captures"`
		Errors        []results.Error `json:"errors,omitempty"`
		ExitCodes     []int           `json:"exit_codes"`
	}{schemaVersion, captures, result.general, exitNumbers(result.err)})
}

// shortDuration writes 12h rather than 12h0m0s.
func shortDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
