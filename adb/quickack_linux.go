package adb

import (
	"net"
	"syscall"
)

// acknowledge has the kernel confirm at once what has arrived. The adb server holds back the rest of an
// answer until its first part is confirmed, which Linux would put off for 40 ms.
func acknowledge(socket net.Conn) {
	tcp, ok := socket.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil { // a failure costs only that wait
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
	}
}
