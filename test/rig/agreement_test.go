package rig_test

import (
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
)

// The simulator's rules were read from source code. Where the rig can show one, the two must agree.
func TestTheSimulatorAgrees(t *testing.T) {
	const prelude = `cd /data/misc/perfetto-traces; rm -f t*
		base='buffers { size_kb: 1024 } data_sources { config { name: "linux.process_stats" process_stats_config { scan_all_processes_on_start: true } } }'
		trigger='trigger_timeout_ms: 60000 triggers { name: "go" }'
		ring='write_into_file: true file_write_period_ms: 604800000'
		run() { echo "$base $1" | perfetto --txt -c - -o $PWD/${3:-t} $2; }
		await() { n=0; until [ "$@" ] || [ $((n += 1)) -gt 150 ]; do sleep 0.1; done; }
		ended() { await ! -d /proc/$1; }
		file() { if [ -s ${1:-t} ]; then echo data; elif [ -e ${1:-t} ]; then echo empty; else echo none; fi; }
		error() { grep -o 'Service error: [A-Za-z_ /]*'; }
		`
	guest := guests.Get(t, 36)
	server, err := simulator.Start(simulator.Options{Devices: []simulator.DeviceSpec{{SDK: 36, Root: true}}})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for name, script := range map[string]string{
		"the file is written at the end": `p=$(run '' -D); file; stat -c %a t; kill $p; ended $p; file`,
		"a hang-up loses the trace":      `p=$(run '' -D); kill -HUP $p; ended $p; file`,
		"a duration ends the session":    `run 'duration_ms: 50' 2>&1 | grep -c 'Wrote [0-9]* bytes into /'; file`,
		"a stream grows":                 `p=$(run 'write_into_file: true file_write_period_ms: 100' -D); await -s t; kill -9 $p; ended $p; file`,
		"a rejection exits with 0":       `p=$(run 'data_sources { config { name: "a" target_buffer: 3 } }' -D); echo $?; ended $p; file`,
		"names are unique":               `n='unique_session_name: "n"'; p=$(run "$n" -D); run "$n" '' t2 2>&1 | error; file t2; kill $p; ended $p`,
		"sessions are capped":            `for i in 1 2 3 4 5; do all="$all $(run '' -D t$i)"; done; run '' 2>&1 | error; kill $all; for p in $all; do ended $p; done`,
		"triggers forbid a duration":     `run "duration_ms: 5 trigger_config { trigger_mode: STOP_TRACING $trigger }" 2>&1 | error`,
		"triggers forbid streaming":      `run "write_into_file: true trigger_config { trigger_mode: STOP_TRACING $trigger }" 2>&1 | error`,
		"no trigger, no trace":           `p=$(run "trigger_config { trigger_mode: STOP_TRACING $trigger }" -D); kill $p; ended $p; file`,
		"a trigger stops": `p=$(run "trigger_config { trigger_mode: STOP_TRACING $trigger }" -D)
			echo 'activate_triggers: "go"' | perfetto --txt -c - 2>/dev/null; ended $p; file`,
		"a trigger makes a snapshot": `p=$(run "trigger_config { trigger_mode: CLONE_SNAPSHOT $trigger }" -D)
			echo 'activate_triggers: "go"' | perfetto --txt -c - 2>/dev/null; await -s t.0; kill $p; ended $p; file; ls`,
		"a clone leaves the session": `p=$(run 'unique_session_name: "n"' -D); perfetto --clone-by-name n -o t2 2>/dev/null; file t2; file; kill $p; ended $p`,
		"a clone of nothing":         `perfetto --clone 777 -o t 2>&1 | error; file`,
		"a detached ring is written at its stop": `run "$ring" --detach=k 2>/dev/null; pidof perfetto; perfetto --is_detached=k; echo $?; file
			perfetto --attach=k --stop 2>/dev/null; echo $?; file; perfetto --attach=k --stop 2>/dev/null; echo $?`,
		"detaching needs a file":  `run '' --detach=k 2>&1 | grep -o 'write_into_file must.*'`,
		"a detach is rejected":    `run "$ring data_sources { config { name: \"a\" target_buffer: 3 } }" --detach=k 2>&1 | error; file`,
		"a detached session ends": `run "$ring duration_ms: 50" --detach=k 2>/dev/null; await -s t; perfetto --is_detached=k; echo $?`,
		"a full file hangs a stop": `run 'write_into_file: true file_write_period_ms: 100 max_file_size_bytes: 10' --detach=k 2>/dev/null; sleep 2
			timeout -s USR1 2 perfetto --attach=k --stop 2>&1 | grep -o 'Final flush.*'; perfetto --is_detached=k; echo $?`,
		"unknown fields":    `printf '\nbuffers { foo: 2 }\nbar { }\n' | perfetto --txt -c - -o t 2>&1 | head -n 6; file`,
		"the process table": `read -r s </proc/$$/stat; set -- $s; echo $# $2; kill 999999 2>&1 | grep -o 'kill: .*'; mkdir . 2>&1; rm missing 2>&1; file`,
	} {
		simulated, _ := server.Devices()[0].Shell(prelude + script)
		if measured := guest.Shell(t, prelude+script+"; true"); measured != strings.TrimSpace(simulated) {
			t.Errorf("%s:\n      rig: %q\nsimulator: %q", name, measured, simulated)
		}
	}
}
