package viewer

import (
	"slices"
	"testing"
)

func TestSocketOwners(t *testing.T) {
	const sockets = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:2329 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 501
   1: 0100007F:2329 0100007F:C350 01 00000000:00000000 00:00000000 00000000  1000        0 502
   2: 0100007F:C350 0100007F:2329 01 00000000:00000000 00:00000000 00000000  1001        0 503
   3: 0100007F:C350 0100007F:0050 01 00000000:00000000 00:00000000 00000000  1002        0 504
`
	if got := socketOwners(sockets, 50000, 9001); !slices.Equal(got, []int{1001}) {
		t.Errorf("got %v", got)
	}
}
