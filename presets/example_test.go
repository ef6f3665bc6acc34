package presets_test

import (
	"fmt"
	"log"
	"time"

	"github.com/capture/capture/presets"
)

func Example() {
	c, err := presets.Build(presets.Request{
		Presets:  []string{"cpu", "native-heap"},
		Apps:     []string{"com.example"},
		Duration: 10 * time.Second,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range c.DataSources() {
		fmt.Println(name)
	}
	// Output:
	// linux.ftrace
	// linux.sys_stats
	// android.surfaceflinger.frametimeline
	// linux.process_stats
	// android.packages_list
	// linux.system_info
	// android.heapprofd
}
