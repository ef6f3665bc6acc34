package viewer

import (
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// isAnotherUsers reports whether a connection to our port comes from a user who is neither this one nor
// root, who may read the file anyway. Only Linux tells.
func isAnotherUsers(remoteAddress string, port int) bool {
	remote, err := netip.ParseAddrPort(remoteAddress)
	if err != nil {
		return false
	}
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} { // an IPv6 socket can reach IPv4 too
		sockets, _ := os.ReadFile(name)
		for _, uid := range socketOwners(string(sockets), int(remote.Port()), port) {
			if uid != 0 && uid != os.Geteuid() {
				return true
			}
		}
	}
	return false
}

// socketOwners returns the users of the sockets in a table of /proc/net that lead from one port to another.
func socketOwners(sockets string, from, to int) (uids []int) {
	const localColumn, remoteColumn, uidColumn = 1, 2, 7
	fromPort, toPort := fmt.Sprintf(":%04X", from), fmt.Sprintf(":%04X", to)
	for line := range strings.Lines(sockets) {
		columns := strings.Fields(line)
		if len(columns) <= uidColumn {
			continue
		}
		isIt := strings.HasSuffix(columns[localColumn], fromPort) && strings.HasSuffix(columns[remoteColumn], toPort)
		if uid, err := strconv.Atoi(columns[uidColumn]); isIt && err == nil {
			uids = append(uids, uid)
		}
	}
	return uids
}
