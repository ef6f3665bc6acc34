package verdict_test

import (
	"context"
	"fmt"
	"log"

	"github.com/capture/capture/analyze"
	"github.com/capture/capture/verdict"
)

func Example() {
	for _, app := range []string{"com.example", "com.other"} {
		report, err := analyze.File(context.Background(), "../testdata/rig-cpu-memory.pftrace", analyze.Options{Apps: []string{app}})
		if err != nil {
			log.Fatal(err)
		}
		switch v := report.Verdict; v.Status {
		case verdict.Good:
			fmt.Println(app, "can be measured")
		case verdict.Incomplete, verdict.Bad:
			fmt.Println(app, "is", v.Status, "because of", v.Problems[0].ID)
		}
	}
	// Output:
	// com.example can be measured
	// com.other is bad because of app_not_found
}
