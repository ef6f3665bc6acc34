package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/capture/capture/internal/record/device/probe"
)

// leftoversScript prints the size and name of each trace of ours whose capture has no record.
const leftoversScript = `for f in /data/misc/perfetto-traces/capture-*.pftrace*; do b=${f##*/}
[ -s $f ] && [ ! -e /data/local/tmp/${b%.pftrace*}.json ] && stat -c '%s %n' $f; done 2>/dev/null`

// checkLeftovers finds the traces that a device did not let an earlier release delete.
func (d *Diagnosis) checkLeftovers(ctx context.Context, shell probe.Shell) error {
	const emptiedBytes = 4096 // a trace that was emptied instead is smaller
	output, err := shell.Run(ctx, leftoversScript)
	var count, total uint64
	for line := range strings.Lines(output.Text) {
		var size uint64
		if _, err := fmt.Sscan(line, &size); err == nil && size > emptiedBytes {
			count, total = count+1, total+size
		}
	}
	if count > 0 {
		d.add("leftovers", Warning,
			fmt.Sprintf("/data/misc/perfetto-traces holds %s in traces of ours that no capture claims (%d)", humanize.IBytes(total), count),
			"delete them; where rm is denied, empty each with `adb shell perfetto -t 1s -o FILE`")
	}
	return err
}
