package timeline_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/render/doc"
	"github.com/capture/capture/internal/sim/tracegen"
	"github.com/capture/capture/internal/testkit/scene"
)

// outline lists a moment's lanes with their causes, and then its arrows.
func outline(m doc.Moment) string {
	var lines []string
	for _, lane := range m.Lanes {
		line := lane.Name
		for _, piece := range lane.Pieces {
			if piece.IsCause {
				line += fmt.Sprintf(" [%.18s]", piece.Name)
			}
		}
		lines = append(lines, line)
	}
	for _, arrow := range m.Arrows {
		lines = append(lines, fmt.Sprintf("%d %s %d", arrow.From, arrow.During.Label, arrow.To))
	}
	return strings.Join(lines, "; ")
}

const heldByWorker = "monitor contention with owner worker (102) at void a.Cache.load()(Cache.java:12) waiters=0 blocking from int a.Cache.size()(Cache.java:40)"

func TestArrowsFollowTheChainToItsEnd(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 400, heldByWorker)
	s.Worker.Binder(scene.At(90), 305*tracegen.Ms, s.Server)
	scene.Slice(s.Server, 95, 390, "scanPackages")
	scene.Run(s.Server, 90, 395)
	f := scene.WantFinding(t, s.Analyze(t, scene.App), "main_thread_lock")
	scene.Equal(t, "the moment", outline(f.Picture.Timelines[0][0]),
		"main (100) [monitor contention]; worker (102) [binder transaction]; binder:50_1 (51) of system_server [scanPackages]; 0 waits for its lock 1; 1 calls it by binder 2")
}

func TestARepeatedWaitStandsBesideTheSameWorkWithoutIt(t *testing.T) {
	s := scene.New(34)
	for i := range 20 {
		start := float64(100 + 200*i)
		if i%2 == 1 {
			scene.Slice(s.Main, start, start+2, "Feed.refresh")
			continue
		}
		wait := float64(10 + i/2)
		scene.Slice(s.Main, start, start+wait+2, "Feed.refresh")
		scene.Slice(s.Main, start+1, start+1+wait, heldByWorker)
	}
	moments := scene.WantFinding(t, s.Analyze(t, scene.App), "long_slice").Picture.Timelines[0]
	if len(moments) != 2 {
		t.Fatalf("there are %d moments", len(moments))
	}
	scene.Equal(t, "the slow case", moments[0].Title, "A typical case: 18.0 ms at 2.500 s")
	scene.Equal(t, "the smooth case", moments[1].Focus.Dur, 2*scene.Ms)
	scene.Equal(t, "its scale", moments[1].Shown.Dur, moments[0].Shown.Dur)
	scene.Equal(t, "its lanes", outline(moments[1]), "main (100)")
}

func TestACollectionIsDrawnWithItsPauses(t *testing.T) {
	a := scene.NewJavaApp()
	scene.Slice(a.Main, 100, 900, "Images.decode")
	a.CopyingGC(a.Worker, 300, 500, "Background")
	lane := scene.AnalyzeBytes(t, a.Bytes(), analysis.Options{Apps: []string{scene.App}}).Findings[0].Picture.Timelines[0][0].Lanes[0]
	if lane.Name != "Garbage collections" || len(lane.Pieces) < 2 || lane.Pieces[0].Dur != 200*scene.Ms || lane.Pieces[1].Name != "pause" {
		t.Errorf("the first lane is %+v", lane)
	}
}

func TestADenseMomentSaysWhatItLeftOut(t *testing.T) {
	s := scene.New(34)
	scene.Slice(s.Main, 100, 6100, "Index.rebuild")
	for i := range 6000 {
		start := float64(100 + i)
		scene.Slice(s.Main, start, start+0.01, "row")
		scene.Run(s.Main, start, start+0.75)
	}
	m := s.Analyze(t, scene.App).Findings[0].Picture.Timelines[0][0]
	lane := m.Lanes[0]
	scene.Equal(t, "the moment", outline(m), "main (100) [Index.rebuild]")
	scene.Equal(t, "the note", m.Note,
		fmt.Sprintf("Left out: %s slices of up to 0.01 ms. Thread states shorter than 10.3 ms are drawn together.", units.Number(6001-len(lane.Pieces))))
	if middle := lane.States[len(lane.States)/2]; len(lane.States)+len(lane.Pieces) > 4000 || middle.Name != "mostly running" {
		t.Errorf("it has %d states and %d slices, and one state is %+v", len(lane.States), len(lane.Pieces), middle)
	}
}

func TestAConvoyAtALockShowsWhoDidTheWork(t *testing.T) {
	// main waits for a thread that waits for the lock itself, while twelve others hold it in turn.
	s := scene.New(34)
	heldBy := func(name string, tid int) string {
		return strings.Replace(heldByWorker, "worker (102)", fmt.Sprintf("%s (%d)", name, tid), 1)
	}
	scene.Slice(s.Main, 100, 1300, heldByWorker)
	for i := range 12 {
		from, name := float64(100+100*i), fmt.Sprint("pool-", i)
		holder := s.Thread(200+i, name)
		scene.Slice(s.Worker, from, from+100, heldBy(name, 200+i))
		scene.Work(holder, from, from+100, "Cache.compute")
	}
	lanes := s.Analyze(t, scene.App).Findings[0].Picture.Timelines[0][0].Lanes
	var got []string
	for _, lane := range lanes {
		got = append(got, strings.TrimSpace(lane.Name+" "+lane.Aside))
	}
	const did = " did 100 ms of the work"
	scene.Equal(t, "the lanes", got, []string{"main (100)", "worker (102)", "pool-0 (200)" + did, "pool-1 (201)" + did, "pool-2 (202)" + did})
}

func TestEachPartOfATreeAddsUpAndHasAPlace(t *testing.T) {
	// Only the last stall, which is not the typical one, saves.
	s := scene.New(34)
	for i := range 7 {
		start := float64(100 + 1000*i)
		scene.Work(s.Main, start, start+100+float64(10*i), "Feed.refresh")
		scene.Slice(s.Main, start+1, start+91, "Feed.sort")
	}
	scene.Slice(s.Main, 6200, 6240, "Feed.save")
	picture := s.Analyze(t, scene.App).Findings[0].Picture
	places := map[string]string{}
	var check func(b doc.Branch)
	check = func(b doc.Branch) {
		moment := picture.Timelines[b.Place.Timeline][0]
		places[b.Label] = fmt.Sprintf("%s; %s; %v", moment.Title, moment.Lanes[b.Place.Lane].Name, b.Place.During.Dur)
		rest := b.Share
		for _, part := range b.Branches {
			rest -= part.Share
			check(part)
		}
		if len(b.Branches) > 0 && math.Abs(rest) > 0.01 {
			t.Errorf("the parts of %s leave %v%%", b.Label, rest)
		}
	}
	check(picture.Tree.Top)
	scene.Equal(t, "the cause", places["Feed.sort, running"], "A typical case: 130 ms at 3.100 s; main (100); 90.0 ms")
	scene.Equal(t, "the rare part", places["Feed.save, running"], "Another case: 160 ms at 6.100 s; main (100); 40.0 ms")
}
