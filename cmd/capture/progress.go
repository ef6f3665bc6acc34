package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/device/fleet"
	"github.com/capture/capture/internal/record/farm"
)

type progressOptions struct {
	// several says that lines must name their device.
	several      bool
	runs, builds int
	// plain forbids live lines, which another writer to the terminal would garble.
	plain bool
	// quiet shows only news, and no phases.
	quiet bool
	// until says when recording ends, such as "until Ctrl-C".
	until string
	// duration is the time that was asked for, or 0.
	duration time.Duration
}

// progress shows what devices are doing: a live line for each on a terminal, plain lines in a log.
type progress struct {
	progressOptions
	// stopping is done after the first Ctrl-C.
	stopping context.Context
	mu       sync.Mutex
	out      io.Writer
	live     *mpb.Progress
	// room is how many live lines the terminal can show. Further devices get plain lines.
	room  int
	lines map[*fleet.Target]*progressLine
}

type progressLine struct {
	phase farm.Phase
	bar   *mpb.Bar
	// text renders the live line, which mpb does on its own goroutine.
	text atomic.Pointer[func() string]
}

func newProgress(stopping context.Context, con *console, options progressOptions) *progress {
	p := &progress{progressOptions: options, stopping: stopping, out: con.stderr, lines: map[*fleet.Target]*progressLine{}}
	if !isTerminal(con.stderr) || options.plain {
		return p
	}
	// A terminal that was never given a size, as under `script` or `docker exec -t`, would show no live line.
	if columns, rows, _ := term.GetSize(int(con.stderr.(*os.File).Fd())); columns > 0 && rows > 2 {
		p.live = mpb.New(mpb.WithOutput(con.stderr), mpb.WithRefreshRate(100*time.Millisecond))
		p.out, p.room = p.live, rows-2
	}
	return p
}

func (p *progress) update(u farm.Update) {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := p.lineFor(u.Target)
	prefix := p.prefix(u)
	switch u.Phase {
	case farm.Warning:
		p.print("warning: " + prefix + u.Message)
	case farm.Skipped:
		p.print(prefix + "Skipped: " + u.Message)
		line.show(func() string { return prefix + "Skipped" })
	case farm.Disconnected:
		p.print(prefix + "Lost the device (" + u.Message + "); reconnecting. A running capture goes on.")
	case farm.Waiting:
		p.print(prefix + "Waiting for the job that holds the device: " + u.Message)
	case farm.Reconnected:
		p.print(prefix + "Reconnected.")
	default:
		p.changePhase(line, prefix, u)
	}
}

func (p *progress) changePhase(line *progressLine, prefix string, u farm.Update) {
	text, changed := prefix+p.describe(u), line.phase != u.Phase
	line.phase = u.Phase
	switch began := time.Now(); u.Phase {
	case farm.Recording:
		line.show(func() string { return fmt.Sprintf("%s  %v", text, time.Since(began).Truncate(time.Second)) })
	case farm.Pulling:
		line.show(func() string { return text + "  " + drawBar(u.Done, u.Total) })
	default:
		line.show(func() string { return text })
	}
	quiet := p.quiet || u.Phase == farm.Preparing || u.Phase == farm.Analyzing || u.Phase == farm.Done && !p.several && p.runs*p.builds <= 1
	if changed && !quiet && (line.bar == nil || u.Phase == farm.Done && p.runs*p.builds > 1) {
		p.print(text)
	}
}

func (p *progress) describe(u farm.Update) string {
	switch u.Phase {
	case farm.Recording:
		device := u.Outcome.Device
		name := cmp.Or(device.Model, device.Serial)
		if device.Simulated {
			name += " (simulated)"
		}
		if imposed := u.Outcome.Session.Duration; imposed > 0 && p.duration == 0 { // as on Android 9
			return fmt.Sprintf("Recording on %s for %s", name, shortDuration(imposed))
		}
		return fmt.Sprintf("Recording on %s %s", name, p.until)
	case farm.Stopping:
		if p.stopping.Err() != nil {
			return "Stopping; another Ctrl-C would leave the trace on the device"
		}
	case farm.Pulling:
		return "Pulling " + units.Bytes(u.Total).String()
	case farm.Done:
		return strings.TrimSuffix("Done: "+resultWord(u.Outcome), ": ")
	}
	return strings.ToUpper(string(u.Phase[:1])) + string(u.Phase[1:])
}

func (p *progress) prefix(u farm.Update) string {
	var parts []string
	if p.several {
		parts = append(parts, u.Target.Name)
	}
	if p.builds > 1 && u.Build != "" {
		parts = append(parts, u.Build)
	}
	if p.runs > 1 && u.Run > 0 && u.Phase != farm.WarmingUp {
		parts = append(parts, fmt.Sprintf("run %d/%d", u.Run, p.runs))
	}
	if len(parts) == 0 {
		return ""
	}
	return "[" + strings.Join(parts, " ") + "] "
}

func (p *progress) lineFor(target *fleet.Target) *progressLine {
	if line := p.lines[target]; line != nil {
		return line
	}
	line := &progressLine{}
	line.show(func() string { return "" })
	if len(p.lines) < p.room {
		line.bar = p.live.New(0, mpb.NopStyle(), mpb.PrependDecorators(decor.Any(func(decor.Statistics) string {
			return safetext.Line((*line.text.Load())())
		})))
	}
	p.lines[target] = line
	return line
}

func (l *progressLine) show(text func() string) { l.text.Store(&text) }

func (p *progress) print(text string) { fmt.Fprintln(p.out, safetext.Block(text)) }

// close takes the live lines away, since the results follow.
func (p *progress) close() {
	if p.live == nil {
		return
	}
	for _, line := range p.lines {
		if line.bar != nil {
			line.bar.Abort(true)
		}
	}
	p.live.Wait()
}

func drawBar(done, total int64) string {
	const width = 24
	filled := int(width * done / max(total, 1))
	return fmt.Sprintf("[%s%s] %d%%", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), 100*done/max(total, 1))
}
