// Lab records an app on every connected device in turn, through capture's Go packages.
//
//	go run ./examples/lab -time 10s -dir results com.example
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/config"
	"github.com/capture/capture/presets"
	"github.com/capture/capture/recorder"
)

// labConfig is what this lab adds to the presets.
const labConfig = `
buffers { size_kb: 2048 }
data_sources { config { name: "linux.sys_stats" sys_stats_config { meminfo_period_ms: 1000 } } }`

func main() {
	duration := flag.Duration("time", 10*time.Second, "how long to record on each device")
	dir := flag.String("dir", ".", "where to save the traces")
	flag.Parse()
	if err := recordAll(flag.Args(), *duration, *dir); err != nil {
		log.Fatal(err)
	}
}

func recordAll(apps []string, duration time.Duration, dir string) error {
	own, err := config.Read("lab config", strings.NewReader(labConfig))
	if err != nil {
		return err
	}
	cfg, err := presets.Build(presets.Request{Presets: []string{"cpu", "frames"}, Apps: apps, Config: own, Duration: duration})
	if err != nil {
		return err
	}
	server, err := adb.DefaultServer()
	if err != nil {
		return err
	}
	ctx := context.Background()
	devices, err := server.Devices(ctx)
	if err != nil {
		return err
	}
	// Ctrl-C stops and saves the capture. Cancelling ctx would leave it on the device.
	interrupted, release := signal.NotifyContext(ctx, os.Interrupt)
	defer release()
	for i, device := range devices {
		if interrupted.Err() != nil {
			break
		}
		path := filepath.Join(dir, fmt.Sprintf("device%d.pftrace", i+1))
		result, err := recorder.Record(ctx, device, cfg, path, interrupted.Done(), recorder.Options{})
		if err != nil {
			fmt.Printf("%s: %v\n", device.Serial, err)
			continue
		}
		fmt.Printf("%s: %s, %d bytes in %s\n", device.Serial, result.Verdict.Status, result.Bytes, result.Path)
		for _, problem := range result.Verdict.Problems {
			fmt.Println(" ", problem.Message, problem.Remedy)
		}
	}
	return nil
}
