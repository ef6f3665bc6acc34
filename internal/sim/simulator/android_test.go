package simulator

import (
	"fmt"
	"slices"
	"testing"
)

func TestLaunchStates(t *testing.T) {
	d := startDevice(t, DeviceSpec{SmallTrace: true})
	const launch = "; am start -W -n com.example/.MainActivity"
	d.expect("am force-stop com.example; pidof com.example", 1)
	d.expect("true"+launch+"; pidof com.example", 0, "Status: ok\nLaunchState: COLD", "TotalTime: 3")
	d.expect("true"+launch, 0, "top-most instance", "LaunchState: UNKNOWN")
	d.expect("input keyevent KEYCODE_HOME"+launch, 0, "LaunchState: HOT")
	d.expect("input keyevent HOME"+launch+" -f 0x10008000", 0, "LaunchState: WARM")
	d.expect("input keyevent BACK"+launch, 0, "LaunchState: WARM")
	d.expect("true"+launch+" -S", 0, "LaunchState: COLD")
	d.expect("am start -W -n com.example/.Other", 0, "Error: Activity class")
}

func TestAndroidCommands(t *testing.T) {
	d := startDevice(t, DeviceSpec{
		SDK: 33, FreeBytes: 40960, BatteryPercent: 9, ThermalStatus: 2, ScreenOff: true,
		Packages: []Package{{Name: "a.app", VersionCode: 7, Debuggable: true}, {Name: "a.service", NoLauncher: true}},
	})
	d.expect("pm path missing", 1)
	for script, want := range map[string]string{
		"getprop ro.build.fingerprint":                                "capture/simulator/simulator:13/",
		"getprop missing default; getprop | grep sdk":                 "default\n[ro.build.version.sdk]: [33]",
		"setprop perf.drop_caches 3; getprop perf.drop_caches":        "0",
		"pm list packages --show-versioncode app; pm path a.app":      "package:a.app versionCode:7\npackage:/data/app/",
		"cmd package resolve-activity --brief a.app | tail -n 1":      "a.app/.MainActivity",
		"cmd package resolve-activity --brief a.service":              "No activity found",
		`dumpsys package a.app | grep -o 'DEBUGGABLE\|status=[a-z]*'`: "DEBUGGABLE\nstatus=speed",
		"dumpsys battery | grep -m1 -A1 level":                        "level: 9\n  scale: 100",
		"dumpsys thermalservice":                                      "Thermal Status: 2",
		"dumpsys power; input keyevent 224; dumpsys power":            "=Asleep\n  mWakefulnessChanging=false\nPower Manager State:\n  mWakefulness=Awake",
		"atrace --list_categories | head -n 1":                        "         gfx - Graphics",
		"stat -f -c '%a %S' /data; df -k /data":                       "10 4096\n",
		"printf abc | sha256sum; printf abc | md5sum":                 "f20015ad  -\n90015098",
		"printf abcd | tail -c +2; printf abcd | wc -c":               "bcd4",
		"read s </proc/$$/stat; set -- $s; echo $# ${22}":             "52 10",
	} {
		d.expect(script, 0, want)
	}
}

func TestFiles(t *testing.T) {
	d := startDevice(t, DeviceSpec{FreeBytes: 10})
	const in = "cd " + tmpFolder + "; "
	d.expect(in+"mkdir -p a/b && touch a/b/f && mv a c && ls c/b", 0, "f")
	d.expect(in+"mkdir c", 1, "File exists")
	d.expect(in+"rmdir c", 1, "Directory not empty")
	d.expect(in+"rm c", 1, "Is a directory")
	d.expect(in+"echo 0123456789 >c/g", 1)
	if files := d.Files(tmpFolder); !slices.Equal(files, []string{tmpFolder + "/c/b/f", tmpFolder + "/c/g"}) || d.size(files[1]) != 10 {
		t.Errorf("the files are %q", files)
	}
	d.expect(in+"rm -rf c missing; echo 123 >f", 0)
	d.SetFreeBytes(0)
	d.expect(in+"cat f >g", 1, "No space left")
}

func TestAReusedPIDHasAnotherStartTime(t *testing.T) {
	d := startDevice(t, DeviceSpec{})
	pid := d.record(schedText)
	startTime := fmt.Sprintf("read s </proc/%d/stat; set -- $s; echo ${22}", pid)
	before := d.expect(startTime, 0)
	if d.ReusePID(pid) == nil {
		t.Fatal("a running process lost its pid")
	}
	d.Kill(pid)
	if err := d.ReusePID(pid, "perfetto"); err != nil || d.expect(startTime, 0) == before {
		t.Fatalf("%v; the start time was %s", err, before)
	}
	started := len(d.Started())
	d.expect(fmt.Sprintf("kill %d; [ -d /proc/%[1]d ]", pid), 1)
	if signals := d.Signals(); len(d.Started()) != started+1 || !slices.Equal(signals, []Signal{{pid, "TERM", "perfetto"}}) {
		t.Errorf("started %q, signals %v", d.Started()[started:], signals)
	}
}
