package headroom

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// roomUnderUlimit is how much more the process may map under ulimit -v and -d.
func roomUnderUlimit() uint64 {
	var mapped, data, other uint64
	pages, _ := os.ReadFile("/proc/self/statm") // without it they count as nothing
	_, _ = fmt.Sscan(string(pages), &mapped, &other, &other, &other, &other, &data)
	room := uint64(math.MaxUint64)
	for resource, used := range map[int]uint64{syscall.RLIMIT_AS: mapped, syscall.RLIMIT_DATA: data} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			room = min(room, limit.Cur-min(limit.Cur, used*uint64(os.Getpagesize())))
		}
	}
	return room
}
