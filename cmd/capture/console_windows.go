package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes has a console act on escape sequences, and reports whether it can.
func enableEscapes(console *os.File) bool {
	var mode uint32
	handle := windows.Handle(console.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil && windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
