// Package doctor checks, without changing anything, whether a device and its apps can be traced.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
	"github.com/capture/capture/recorder"
)

// Status is how a check came out.
type Status string

// The outcomes of a check.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Unknown Status = "unknown"
)

// Check is one finding.
type Check struct {
	ID      string `json:"id"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
}

// Options says what to look at besides the device.
type Options struct {
	Apps                        []string
	ListCategories, ListSources bool
}

// Diagnosis is the result of an examination.
type Diagnosis struct {
	Checks     []Check  `json:"checks"`
	Categories []string `json:"categories,omitempty"`
	Sources    []string `json:"sources,omitempty"`
}

// Failed counts the checks that failed.
func (d *Diagnosis) Failed() int {
	return len(slices.DeleteFunc(slices.Clone(d.Checks), func(c Check) bool { return c.Status != Failed }))
}

func (d *Diagnosis) add(id string, status Status, message, remedy string) {
	d.Checks = append(d.Checks, Check{id, status, message, remedy})
}

// addError notes a message of the form "problem; remedy".
func (d *Diagnosis) addError(id string, status Status, text string) {
	message, remedy, _ := strings.Cut(text, "; ")
	d.add(id, status, message, remedy)
}

// Examine checks the selected device. It stops at a failure that later checks depend on.
func Examine(ctx context.Context, selection fleet.Selection, o Options) *Diagnosis {
	d := &Diagnosis{}
	for _, server := range selection.Servers {
		version, err := server.Version(ctx)
		if err != nil {
			d.addError("adb", Failed, err.Error())
			return d
		}
		d.add("adb", OK, fmt.Sprintf("the server at %s answers, with protocol %d", server, version), "")
	}
	targets, err := selection.Targets(ctx)
	if err == nil {
		err = d.examineDevice(ctx, targets[0].Device, o)
	}
	if err != nil {
		d.addError("device", Failed, err.Error())
	}
	return d
}

func (d *Diagnosis) examineDevice(ctx context.Context, device *adb.Device, o Options) error {
	shell := &link.Link{Device: device, MaxOutage: link.BriefWait}
	defer shell.Close()
	facts, err := probe.Ask(ctx, shell)
	if err != nil {
		return err
	}
	state, err := probe.AskState(ctx, shell, o.Apps)
	if err != nil {
		return err
	}
	captures, err := recorder.List(ctx, device, recorder.Options{})
	if err != nil {
		return err
	}
	d.add("device", OK, fmt.Sprintf("%s is a %s at API level %d (%s build)", device.Serial, facts.Model(), facts.APILevel(), facts.Properties["ro.build.type"]), "")
	d.checkTraced(facts)
	d.checkSpace(facts.FreeBytes)
	d.checkSessions(facts, captures)
	if err := d.checkLeftovers(ctx, shell); err != nil {
		return err
	}
	var listed probe.Profileable
	if len(o.Apps) > 0 {
		if err := facts.ListPackages(ctx, shell); err != nil {
			return err
		}
		listed = facts.AskProfileable(ctx, device, o.Apps)
	}
	for _, app := range o.Apps {
		d.checkApp(facts, state, listed, app)
	}
	for _, spoiler := range state.Spoilers() {
		d.addError("measuring", Warning, spoiler)
	}
	d.list(facts, o)
	return nil
}

func (d *Diagnosis) checkTraced(facts *probe.Facts) {
	const enable = "run `adb shell setprop persist.traced.enable 1`, or record with --sideload"
	switch level := facts.APILevel(); {
	case level < 28:
		d.add("traced", Warning, "Android 8 and older have no Perfetto", "run `capture fetch tracebox`, and record with --sideload")
	case level < 30 && !facts.TracedRunning():
		d.add("traced", Warning, "traced is off", "recording turns it on")
	case level == 28:
		d.add("traced", Warning, "traced runs, but Android 9 cannot stop a capture early", "give --time, or record with --sideload")
	case level == 29:
		d.add("traced", OK, "traced runs", "")
	case facts.ServiceState == nil:
		d.add("traced", Failed, "traced does not answer", enable)
	case !slices.Contains(facts.Service().Sources(), "linux.ftrace"):
		d.add("traced", Failed, "traced runs, but traced_probes has not registered ftrace", "reboot the device, or record with --sideload")
	default:
		version := strings.TrimSpace(facts.Service().GetTracingServiceVersion() + " runs")
		d.add("traced", OK, fmt.Sprintf("traced %s, with %d data sources", strings.TrimPrefix(version, "Perfetto "), len(facts.Service().Sources())), "")
	}
}

func (d *Diagnosis) checkSpace(free int64) {
	const remedy = "delete files on the device; a trace may take half of what is free"
	message := units.Bytes(max(free, 0)).String() + " is free"
	switch {
	case free < 0:
		d.add("space", Unknown, "the device does not report its free space", "")
	case free < 16<<20:
		d.add("space", Failed, "only "+message, remedy)
	case free < 512<<20:
		d.add("space", Warning, "only "+message, remedy)
	default:
		d.add("space", OK, message, "")
	}
}

func (d *Diagnosis) checkSessions(facts *probe.Facts, captures []*recorder.Session) {
	const sessionsPerUser = 5
	before, running := len(d.Checks), 0
	for _, capture := range captures {
		info := capture.Info()
		if info.State == recorder.StateRecording {
			running++
		}
		if !info.Attended {
			d.add("sessions", Warning, fmt.Sprintf("the capture %s from %s is %s, and nothing is waiting for it", info.ID, info.Host, info.State),
				fmt.Sprintf("save it with `capture stop --id %s`, or add --discard", info.ID))
		}
	}
	service := facts.Service()
	var names []string
	counted := 0 // from API 35 traced also lists other users' sessions, which have limits of their own
	for _, session := range service.GetTracingSessions() {
		if int(session.GetConsumerUid()) == facts.UID {
			counted++
		}
		if name := session.GetUniqueSessionName(); name != "" && !strings.HasPrefix(name, "capture-") {
			names = append(names, name)
		}
	}
	const remedy = "end them from the tool that started them, or reboot; capture leaves them alone"
	switch others := int(service.GetNumSessions()) - running; {
	case counted >= sessionsPerUser:
		d.add("sessions", Failed, fmt.Sprintf("the shell has %d sessions open, and traced allows a user %d", counted, sessionsPerUser), remedy)
	case others > 0:
		d.add("sessions", Warning, strings.TrimSuffix(fmt.Sprintf("sessions of other tools or the system: %d (%s)", others, strings.Join(names, ", ")), " ()"), remedy)
	case len(d.Checks) == before:
		d.add("sessions", OK, "no capture has been left behind", "")
	}
}

func (d *Diagnosis) list(facts *probe.Facts, o Options) {
	if o.ListSources {
		if d.Sources = facts.Service().Sources(); len(d.Sources) == 0 {
			d.add("sources", Unknown, "the device lists no data sources; it can from API level 30", "")
		}
	}
	if !o.ListCategories {
		return
	}
	names := slices.Clone(facts.Categories)
	for _, source := range facts.Service().GetDataSources() {
		for _, category := range source.GetDsDescriptor().GetFtraceDescriptor().GetAtraceCategories() {
			names = append(names, category.GetName())
		}
	}
	if d.Categories = slices.Compact(slices.Sorted(slices.Values(names))); len(d.Categories) == 0 {
		d.add("categories", Unknown, "the device lists no atrace categories", "")
	}
}

// Print shows the diagnosis, and returns an error if a check failed.
func (d *Diagnosis) Print(con *console.Console, asJSON bool) (failure error) {
	if d.Failed() > 0 {
		failure = fmt.Errorf("%s failed", units.Count(d.Failed(), "check"))
	}
	if asJSON {
		return errors.Join(failure, con.PrintJSON(struct {
			SchemaVersion int `json:"schema_version"`
			*Diagnosis
		}{console.SchemaVersion, d}))
	}
	for _, check := range d.Checks {
		fmt.Fprintf(con.Stdout, "%-8s %-10s %s\n", check.Status, check.ID, safetext.Line(check.Message))
		if check.Remedy != "" {
			fmt.Fprintf(con.Stdout, "%19s %s\n", "->", safetext.Line(check.Remedy))
		}
	}
	printList(con.Stdout, "atrace categories", d.Categories)
	printList(con.Stdout, "Data sources", d.Sources)
	return failure
}

func printList(w io.Writer, title string, names []string) {
	if len(names) > 0 {
		fmt.Fprintf(w, "\n%s:\n  %s\n", title, safetext.Block(strings.Join(names, "\n  ")))
	}
}
