package farm_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/record/device/install"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/simtest"
	"github.com/capture/capture/presets"
)

// record runs a job of two short runs on each device, and sums up each outcome in a line.
func record(t *testing.T, job farm.Job, plan farm.Plan, devices ...simulator.DeviceSpec) (lines []string, outcomes []*farm.Outcome) {
	t.Helper()
	var err error
	if plan.Config, err = presets.Build(presets.Request{Apps: []string{"com.example"}, Duration: 300 * time.Millisecond}); err != nil {
		t.Fatal(err)
	}
	plan.Runs, plan.Builds = 2, []*install.Build{{}}
	folder, err := results.OpenFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	folder.Job.Plan, job.Folders = plan.Note(0), []*results.Folder{folder}
	job.SlicesOf = func(*analysis.Report) []results.SliceTotal { return nil }
	job.Selection.Servers, job.Selection.All = []*adb.Server{simtest.Start(t, devices...).Client}, true
	job.Stopping, job.Watch = context.Background(), func(farm.Update) {}
	if outcomes, err = job.Record(t.Context(), &plan); err != nil {
		t.Fatal(err)
	}
	for _, o := range outcomes {
		line := fmt.Sprint(o.Device.Serial, " run ", o.Run)
		if o.Trace != nil {
			line += " saved"
		}
		for _, problem := range o.Errors {
			line += " " + string(problem.ID)
		}
		lines = append(lines, line)
	}
	return lines, outcomes
}

func TestAFailingDeviceHoldsUpNoOther(t *testing.T) {
	lines, _ := record(t, farm.Job{}, farm.Plan{},
		simulator.DeviceSpec{State: "offline"}, simulator.DeviceSpec{SmallTrace: true})
	scene.Equal(t, "outcomes", lines, []string{"sim-1 run 1 offline", "sim-1 run 2 not_made", "sim-2 run 1 saved", "sim-2 run 2 saved"})
}

func TestATopicThatPanicsCostsOnlyItsOwnMetrics(t *testing.T) {
	job := farm.Job{Topics: analysis.Topics{
		{Name: "broken", Analyze: func(*analysis.Scope, *analysis.Output) analysis.Result { panic("oops") }},
		{Name: "sound", Analyze: func(s *analysis.Scope, out *analysis.Output) analysis.Result {
			out.Measure("sound.count", float64(len(s.App.Names)))
			return nil
		}},
	}}
	lines, outcomes := record(t, job, farm.Plan{}, simulator.DeviceSpec{SmallTrace: true})
	scene.Equal(t, "outcomes", lines, []string{"sim-1 run 1 saved", "sim-1 run 2 saved"})
	for _, o := range outcomes {
		if o.Metrics["sound.count"] != 1 || !strings.Contains(o.NotMeasured["broken"], "oops") || !strings.Contains(fmt.Sprint(o.Warnings), "oops") {
			t.Errorf("metrics %v, not measured %v, warnings %q", o.Metrics, o.NotMeasured, o.Warnings)
		}
	}
}

func TestALaunchIsCheckedWithoutAnyTopic(t *testing.T) {
	_, outcomes := record(t, farm.Job{}, farm.Plan{Launch: launch.Cold}, simulator.DeviceSpec{SmallTrace: true})
	if o := outcomes[0]; o.Launch.Observed != launch.Cold || o.Metrics != nil || o.NotMeasured["metrics"] == "" {
		t.Errorf("launch %+v, metrics %v, not measured %v", o.Launch, o.Metrics, o.NotMeasured)
	}
}
