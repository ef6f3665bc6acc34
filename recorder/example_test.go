package recorder_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/presets"
	"github.com/capture/capture/recorder"
)

func ExampleRecord() {
	// A simulated server stands in here. For the real one, use adb.DefaultServer.
	simulated, _ := simulator.Start(simulator.Options{Devices: []simulator.DeviceSpec{{}}})
	defer simulated.Close()
	server, _ := adb.ParseServer(simulated.Addr())
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)

	ctx := context.Background()
	devices, _ := server.Devices(ctx)
	cfg, _ := presets.Build(presets.Request{Presets: []string{"cpu"}, Apps: []string{"com.example"}, Duration: 200 * time.Millisecond})
	result, err := recorder.Record(ctx, devices[0], cfg, filepath.Join(dir, "trace.pb"), nil, recorder.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(filepath.Base(result.Path), result.Verdict.Status)
	// Output: trace.pb good
}
