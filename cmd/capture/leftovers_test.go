package main

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
	"github.com/capture/capture/internal/testkit/testenv"
)

// startAs leaves a capture with the files of some command. A killed one stays its owner, and only this
// release's start marks its record.
func (d *desk) startAs(id string, isMarked, wasKilled bool) {
	d.t.Helper()
	d.run("start", "--id", id).expect(d.t, exitOK)
	files := simtest.Leftovers(d.Phone())
	name := files[slices.IndexFunc(files, func(file string) bool {
		isRecord, _ := path.Match("capture-"+id+".*.json", path.Base(file))
		return isRecord
	})]
	record, _ := d.Phone().ReadFile(name)
	changes := map[string]string{}
	if !isMarked {
		changes[name] = strings.Replace(string(record), `,"stopped_later":true`, "", 1)
	}
	if wasKilled {
		changes[strings.TrimSuffix(name, "json")+"owner"] = "1 earlier/1\n"
	}
	for name, content := range changes {
		if err := d.Phone().WriteFile(name, []byte(content)); err != nil {
			d.t.Fatal(err)
		}
	}
}

// leaveAsKilled leaves what a recording command does when it is killed.
func (d *desk) leaveAsKilled(id string) { d.startAs(id, false, true) }

func TestLeftoversAreNoLiveStart(t *testing.T) {
	t.Parallel()
	for said, flag := range map[string]string{"Discarded killed": "--discard", "Saved 1 of 1": "-o"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, simulator.DeviceSpec{})
			d.startAs("live", true, false)
			d.startAs("of-a-release", false, false)
			d.startAs("snapshot-killed", true, true)
			d.leaveAsKilled("killed")
			if flag == "-o" {
				flag += "=" + d.path("found")
			}
			done := d.run("stop", "--leftovers", flag).expect(t, exitOK, said)
			for _, id := range []string{"live", "of-a-release", "snapshot-killed"} {
				done.expect(t, exitOK, "`capture stop --id "+id+"` takes it")
				d.run("stop", "--id", id, "-o", d.path(id+".pb")).expect(t, exitOK, "Saved")
			}
			d.run("status").expect(t, exitOK, "No captures")
		})
	}
}

func TestAStartThatHasEndedIsSavedButNotDeleted(t *testing.T) {
	t.Parallel()
	d := newDesk(t, simulator.DeviceSpec{})
	d.run("start", "--id", "timed", "-t", "100ms").expect(t, exitOK)
	d.run("start", "--id", "forgotten", "--max-time", "50ms").expect(t, exitOK)
	testenv.Eventually(t, "their ends", func() bool {
		return !slices.ContainsFunc(d.Phone().Sessions(), func(s simulator.Session) bool { return s.Running })
	})
	d.run("stop", "--leftovers", "--discard").expect(t, exitOK, "Discarded forgotten", "--id timed")
	d.run("stop", "--leftovers", "-o", d.path("found")).expect(t, exitOK, "Saved 1 of 1")
}
