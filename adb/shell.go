package adb

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

const (
	maxOutput = 16 << 20
	// maxSetup keeps the request within the 4096 bytes of a device without shell v2.
	maxSetup = 3500
)

// shellLoop runs each script once its closing mark has arrived, so a lost connection never runs
// half of one; and it ignores the hang-up, so one that has begun runs to its end.
const shellLoop = `trap '' HUP PIPE; _script=
{ :
%[2]s
} </dev/null >/dev/null 2>&1
while IFS= read -r _line; do
if [ "$_line" = %[1]s ]; then eval "$_script" </dev/null 2>&1; echo "%[1]s=$?"; _script=
else _script="$_script$_line
"; fi; done`

// Output is what a command left behind.
type Output struct {
	// Text is standard output and standard error together, byte for byte.
	Text     string
	ExitCode int
}

// Shell is a shell that stays open on a device. Scripts share its variables and functions, and a
// script of builtins starts no process there. It is not safe for concurrent use.
type Shell struct {
	stream *stream
	mark   string
}

// OpenShell starts a shell, which first runs setup and drops its output. That may be empty, and is
// the quick way to define functions, in at most 3,500 bytes. The context bounds only the start.
func (d *Device) OpenShell(ctx context.Context, setup string) (*Shell, error) {
	if len(setup) > maxSetup {
		return nil, fmt.Errorf("a shell's setup of %d bytes is over the limit of %d; use Run for the rest", len(setup), maxSetup)
	}
	mark := "END" + rand.Text()[:13]
	stream, err := d.open(ctx, fmt.Sprintf(shellLoop, mark, setup))
	if err != nil {
		return nil, err
	}
	return &Shell{stream, mark}, nil
}

// Run runs a script, in which any outside text must have been through Quote. It waits until the
// context's deadline or, without one, while output comes within the server's StallTimeout.
// A script that fails is not an error. After an error the shell is closed.
func (sh *Shell) Run(ctx context.Context, script string) (Output, error) {
	if err := ctx.Err(); err != nil {
		_ = sh.Close()
		return Output{}, err
	}
	sh.stream.stallTimeout = sh.stream.server.stallTimeout()
	if deadline, ok := ctx.Deadline(); ok {
		sh.stream.stallTimeout = time.Until(deadline) + time.Second
	}
	defer sh.stream.closeWhenDone(ctx)()
	output, err := sh.exchange(script)
	if err != nil {
		_ = sh.Close()
		return Output{}, cmp.Or(ctx.Err(), err)
	}
	return output, nil
}

func (sh *Shell) exchange(script string) (Output, error) {
	if _, err := io.WriteString(sh.stream, script+"\n"+sh.mark+"\n"); err != nil {
		return Output{}, err
	}
	var received []byte
	chunk := make([]byte, 4096)
	for len(received) <= maxOutput {
		n, err := sh.stream.Read(chunk)
		received = append(received, chunk[:n]...)
		if output, ok := sh.cutAtMark(received); ok {
			return output, nil
		}
		if err != nil {
			return Output{}, disconnected(err)
		}
		acknowledge(sh.stream.socket)
	}
	return Output{}, fmt.Errorf("a command on the device printed more than %d MiB", maxOutput>>20)
}

func (sh *Shell) cutAtMark(received []byte) (Output, bool) {
	tail := max(0, len(received)-len(sh.mark)-len("=255\r\n"))
	before, status, found := bytes.Cut(received[tail:], []byte(sh.mark+"="))
	code, err := strconv.Atoi(strings.TrimSpace(string(status)))
	if !found || err != nil || !bytes.HasSuffix(status, []byte("\n")) {
		return Output{}, false
	}
	return Output{string(received[:tail+len(before)]), code}, true
}

// Close ends the shell. Processes that it left in the background go on.
func (sh *Shell) Close() error { return sh.stream.Close() }

// Run runs one command, whose arguments it quotes. It waits as Shell.Run does.
func (d *Device) Run(ctx context.Context, command ...string) (Output, error) {
	sh, err := d.OpenShell(ctx, "")
	if err != nil {
		return Output{}, err
	}
	defer sh.Close()
	return sh.Run(ctx, Quote(command...))
}

// Follow starts a script that may be silent for any time, and returns what it prints to either stream.
// Reading gives io.EOF once it has ended. The end of ctx, like Close, hangs up on it.
func (d *Device) Follow(ctx context.Context, script string) (io.ReadCloser, error) {
	stream, err := d.open(ctx, "exec 2>&1\n"+script)
	if err != nil {
		return nil, err
	}
	const century = 100 * 365 * 24 * time.Hour
	stream.stallTimeout = century
	return followed{stream, stream.closeWhenDone(ctx)}, nil
}

type followed struct {
	*stream
	release func() bool
}

func (f followed) Close() error {
	f.release()
	return f.stream.Close()
}

// Quote joins words so that a shell reads each as it is.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
