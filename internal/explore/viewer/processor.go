package viewer

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capture/capture/internal/base/child"
)

const corsFlag = "http-additional-cors-origins"

// processor is a trace_processor that serves one trace to the UI.
type processor struct {
	port    int
	process *child.Process
	ended   chan struct{}
	// These may be read once ended is closed.
	err    error
	output tail
}

// startProcessor returns once trace_processor has loaded the trace, which is when it starts to listen.
func startProcessor(ctx context.Context, trace string, o Options) (*processor, error) {
	trace, err := filepath.Abs(trace) // so that it cannot be read as a flag or a subcommand
	if err != nil {
		return nil, err
	}
	port, err := freePort(o.port)
	if err != nil {
		return nil, err
	}
	args := []string{"--httpd"}
	if port != uiPort {
		args = append(args, "--http-port", strconv.Itoa(port))
	}
	if o.UI.origin != DefaultUI {
		p, err := launch(ctx, o.Processor, slices.Concat(args, []string{"--" + corsFlag + "=" + o.UI.origin, trace}), port)
		if err == nil || !strings.Contains(err.Error(), corsFlag) { // older releases lack the flag
			return p, err
		}
	}
	return launch(ctx, o.Processor, append(args, trace), port)
}

func freePort(preferred int) (int, error) {
	listener, err := listenOn(preferred)
	if err != nil {
		if listener, err = listenOn(0); err != nil {
			return 0, err
		}
	}
	return portOf(listener), listener.Close()
}

func launch(ctx context.Context, program string, args []string, port int) (*processor, error) {
	p := &processor{port: port, ended: make(chan struct{})}
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.output, &p.output, time.Second
	var err error
	if p.process, err = child.Start(cmd); err != nil {
		return nil, fmt.Errorf("cannot start trace_processor: %w", err)
	}
	go func() {
		p.err = p.process.Wait()
		close(p.ended)
	}()
	for {
		select {
		case <-ctx.Done():
			p.stop()
			return nil, ctx.Err()
		case <-p.ended:
			return nil, p.failure("before it had loaded the trace")
		case <-time.After(100 * time.Millisecond):
			if conn, err := net.DialTimeout("tcp4", loopback(port), time.Second); err == nil {
				_ = conn.Close()
				return p, nil
			}
		}
	}
}

func (p *processor) failure(when string) error {
	outcome := "exit status 0"
	if p.err != nil {
		outcome = p.err.Error()
	}
	return fmt.Errorf("trace_processor ended %s (%s): %s", when, outcome, strings.TrimSpace(string(p.output)))
}

func (p *processor) stop() {
	p.process.Kill()
	<-p.ended
}

// waitForAny returns when ctx or one of the processors ends.
func waitForAny(ctx context.Context, processors []*processor) error {
	ended := make(chan *processor, len(processors))
	for _, p := range processors {
		go func() {
			<-p.ended
			ended <- p
		}()
	}
	select {
	case <-ctx.Done():
		return nil
	case p := <-ended:
		if p.err == nil {
			return nil
		}
		return p.failure("while the UI was using it")
	}
}

// tail keeps the end of what is written to it: trace_processor logs every request.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 16 << 10
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(p), nil
}
