package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/console"
)

func TestSimulateServesItsDevicesUntilInterrupted(t *testing.T) {
	printed, stdout := io.Pipe()
	interrupt, ended := make(chan os.Signal, 1), make(chan int)
	go func() {
		defer stdout.Close()
		ended <- run(context.WithoutCancel(t.Context()), strings.Fields("simulate --port 0 --devices 3 --failing 1 --sdk 33 --serial-prefix lab --small-traces"),
			&console.Console{Stdout: stdout, Stderr: io.Discard, Signals: func() <-chan os.Signal { return interrupt }})
	}()
	defer func() {
		if interrupt <- os.Interrupt; <-ended != exitOK {
			t.Error("Ctrl-C is not a normal end")
		}
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	address := strings.TrimSpace(line)

	runCapture(t, "devices", "--server", address).expect(t, exitOK, "lab-1", "lab-3", "33")
	runCapture(t, "--server", address, "--all", "--time", "100ms", "--no-analyze", "-o", t.TempDir()).expect(t, exitPartial, "Failed to allocate")
	runCapture(t, "simulate", "--port", address[strings.LastIndex(address, ":")+1:]).expect(t, exitFault, "choose another port")
}

func TestSimulateRefusesBadFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"--devices 100000": "--devices must be from 0 to 500", "--sdk 9": "--sdk must be from 23 to 36",
		"--failing 2": "--failing must be from 0 to 1", "--port 70000": "--port must be", "--slow-start -1s": "negative", "3": "no arguments",
	} {
		runCapture(t, strings.Fields("simulate "+flags)...).expect(t, exitUsage, want)
	}
}
