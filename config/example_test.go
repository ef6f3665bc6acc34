package config_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/capture/capture/config"
)

// On Android 12, one category that the device lacks would silently cost every app section.
func Example() {
	own, err := config.Read("scroll.pbtx", strings.NewReader(`buffers { size_kb: 8192 }
data_sources {
  config {
    name: "linux.ftrace"
    ftrace_config {
      atrace_categories: "gfx"
      atrace_categories: "thermal"
    }
  }
}`))
	if err != nil {
		log.Fatal(err)
	}
	device := config.Device{APILevel: 31, AtraceCategories: []string{"gfx", "view"}}
	fitted, omissions, err := own.Fit(device, config.Session{})
	if err != nil {
		log.Fatal(err)
	}
	for _, omission := range omissions {
		fmt.Println(omission)
	}
	data, isText := fitted.Encode()
	fmt.Println(len(data), "bytes; needs --txt:", isText)
	// Output:
	// left out category thermal (scroll.pbtx, line 7): the device does not have it
	// 31 bytes; needs --txt: false
}
