package farm_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/model/trace"
	"github.com/capture/capture/internal/record/device/install"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/farm"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/scene"
	"github.com/capture/capture/internal/testkit/simtest"
	"github.com/capture/capture/presets"
	"github.com/capture/capture/until"
)

func build(t *testing.T, request presets.Request) *config.Config {
	t.Helper()
	request.Apps = []string{simulator.DefaultApp}
	cfg, err := presets.Build(request)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// record runs a job of two short runs on each device, and sums up each outcome in a line.
func record(t *testing.T, job farm.Job, plan farm.Plan, devices ...simulator.DeviceSpec) (lines []string, outcomes []*farm.Outcome) {
	t.Helper()
	if plan.Config == nil {
		plan.Config = build(t, presets.Request{Duration: 300 * time.Millisecond})
	}
	plan.Runs, plan.Builds = 2, []*install.Build{{}}
	folder, err := results.OpenFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	folder.Job.Plan, job.Folders = plan.Note(0), []*results.Folder{folder}
	job.SlicesOf = func(*analysis.Report) []results.SliceTotal { return nil }
	job.Selection.Servers, job.Selection.All = []*adb.Server{simtest.Start(t, devices...).Client}, true
	if job.Stopping = context.Background(); job.Watch == nil {
		job.Watch = func(farm.Update) {}
	}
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

func TestAFarmAnalysesWhatItLoadedWhilePulling(t *testing.T) {
	var run *farm.Outcome
	job := farm.Job{Topics: analysis.Topics{{Name: "slices", Needs: trace.SliceTable, Analyze: func(s *analysis.Scope, out *analysis.Output) analysis.Result {
		out.Measure("slices.count", float64(s.Trace.Slices.Len()))
		return nil
	}}}}
	job.Watch = func(u farm.Update) {
		if u.Phase == farm.Recording {
			run = u.Outcome
		} else if u.Phase == farm.Analyzing && os.Truncate(run.Trace.Path, 0) != nil {
			t.Error("the trace is not saved before its analysis")
		}
	}
	_, outcomes := record(t, job, farm.Plan{}, simulator.DeviceSpec{SmallTrace: true})
	for _, o := range outcomes {
		if o.Metrics["slices.count"] == 0 {
			t.Errorf("run %d was read again: %v", o.Run, o.NotMeasured)
		}
	}
}

func TestAnAwaitedANRIsAnalysedOnceWithItsDump(t *testing.T) {
	var incidents []int
	job := farm.Job{Topics: analysis.Topics{{Name: "dumps", Needs: trace.DumpTable, Analyze: func(s *analysis.Scope, _ *analysis.Output) analysis.Result {
		incidents = append(incidents, min(1, len(s.Trace.Dumps.Incidents)))
		return nil
	}}}}
	plan := farm.Plan{Config: build(t, presets.Request{Until: []until.Condition{{Kind: until.ANR}}, After: time.Millisecond})}
	plan.Cooldown = time.Second // or the two dumps would be the same to the letter
	record(t, job, plan, simulator.DeviceSpec{SmallTrace: true, Packages: []simulator.Package{{Name: simulator.DefaultApp, ANRAfter: 50 * time.Millisecond}}})
	scene.Equal(t, "analyses with an incident", incidents, []int{1, 1})
}
