package simulator

import (
	"strings"

	"github.com/capture/capture/internal/simulator/story"
)

// tracingBroadcast answers as the receiver of androidx.tracing.perfetto does.
func (c *invocation) tracingBroadcast(action string) {
	name, _, _ := strings.Cut(c.args[len(c.args)-1], "/")
	answer := "result=0"
	c.process.update(func() {
		a := c.phone.findApp(name)
		if a == nil || a.ComposeTracing == 0 {
			return
		}
		if a.pid() == 0 {
			a.process, a.activity = c.phone.addProcess(c.phone.newPID(story.AppThreads), a.Name), destroyed
		}
		switch {
		case a.ComposeTracing == 1 && action != "DISABLE_TRACING_COLD_START":
			answer = `result=11, data="{"exitCode":11,"requiredVersion":"1.0.0"}"`
		case a.composer == a.process && action == "ENABLE_TRACING":
			answer = `result=2, data="{"exitCode":2,"requiredVersion":"1.0.0"}"`
		default:
			answer, a.composer = `result=1, data="{"exitCode":1,"requiredVersion":"1.0.0"}"`, a.process
		}
	})
	c.printf("Broadcasting: Intent { act=%s flg=0x400000 }\nBroadcast completed: %s\n", c.valueOf("-a"), answer)
}
