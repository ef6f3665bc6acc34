//go:build !linux

package adb

import "net"

func acknowledge(net.Conn) {}
