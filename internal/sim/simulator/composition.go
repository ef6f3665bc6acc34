package simulator

import (
	"strings"

	"github.com/capture/capture/internal/sim/simulator/story"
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
		answer = `result=1, data="{"exitCode":1,"requiredVersion":"1.0.0"}"`
		switch {
		case action == "DISABLE_TRACING_COLD_START":
			delete(c.phone.armed, name)
		case a.ComposeTracing == 1:
			answer = `result=11, data="{"exitCode":11,"requiredVersion":"1.0.0"}"`
		case a.composer == a.process: // which arms nothing
			answer = `result=2, data="{"exitCode":2,"requiredVersion":"1.0.0"}"`
		case action == "ENABLE_TRACING_COLD_START":
			a.composer, c.phone.armed[name] = a.process, a
		default:
			a.composer = a.process
		}
	})
	c.printf("Broadcasting: Intent { act=%s flg=0x400000 }\nBroadcast completed: %s\n", c.valueOf("-a"), answer)
}

// spendArming has the first process of an armed app trace, whatever started it. The caller holds mu.
func (ph *phone) spendArming(p *process) {
	for name, a := range ph.armed {
		if len(p.args) > 0 && p.args[0] == name {
			a.composer = p
			delete(ph.armed, name)
		}
	}
}

// TracesComposables reports whether an app is running with composition tracing on.
func (d *Device) TracesComposables(name string) bool {
	d.phone.mu.Lock()
	defer d.phone.mu.Unlock()
	a := d.phone.findApp(name)
	return a != nil && a.pid() != 0 && a.composer == a.process
}
