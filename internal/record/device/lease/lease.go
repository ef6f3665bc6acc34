// Package lease gives one job at a time the right to launch and install on a device.
//
// The lease is on the device, so it binds every host. Each job that wants it writes a file of its own,
// and then reads the others': of two that come at once, at least one sees its rival. A file lapses when
// its job's shell has gone, or when the job has stopped renewing it, as one on a frozen host has.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/base/text/safetext"
	"github.com/capture/capture/internal/record/device/link"
)

var (
	// ErrHeld means that another job has the device.
	ErrHeld = errors.New("another job holds the device")
	// ErrLost means that the lease lapsed, and that another job has had the device since.
	ErrLost = errors.New("another job took the device while this one was out of reach")
)

const (
	prefix = "/data/local/tmp/capture.lease."
	// Term is how long a lease lasts unless it is renewed.
	Term = time.Minute
	// leastWait lets the shell of a job that was just killed go.
	leastWait = 2 * time.Second
)

// claim appends, so that no reader finds the file half written. It uses only builtins unless it finds a
// lapsed file, so renewing starts no process that a trace would show. Its answer is the last line.
const claim = `read -r now idle </proc/uptime; now=${now%.*}; identify $$
echo "$$ $who $((now+term)) $holder" >>$L; answer=taken; [ -s $L ] || answer=unwritable
for f in ` + prefix + `*; do [ $f != $L ] && [ -s $f ] || continue
last=; while read -r line; do last=$line; done 2>/dev/null <$f
set -f; set -- $last; set +f; [ $# -gt 3 ] || continue
if identify $1 && [ "$who" = "$2" ] && [ $3 -ge $now ]; then shift 3; answer="held $*"; else rm -f $f; fi
done
[ "$answer" = taken ] || rm -f $L; echo "$answer"`

// Options say who wants a device, and how badly.
type Options struct {
	// Holder describes the job to the others that want the device.
	Holder string
	// Wait is how long to wait for another job to end. Waiting hears once who that is.
	Wait    time.Duration
	Waiting func(holder string)
	// Term is the constant of that name if 0.
	Term time.Duration
}

// Lease is a device that is held. It renews itself until Release.
type Lease struct {
	mu    sync.Mutex
	shell *link.Link
	lost  bool

	stop     context.CancelFunc
	renewing sync.WaitGroup
}

// Take takes the lease, over a link that it keeps for itself.
func Take(ctx context.Context, shell *link.Link, o Options) (*Lease, error) {
	if o.Term == 0 {
		o.Term = Term
	}
	// mksh's echo would act on a backslash.
	holder := strings.ReplaceAll(safetext.Line(o.Holder), `\`, "/")
	shell.Prelude = link.ProcessFunctions + fmt.Sprintf("L=%s%s term=%d holder=%s\n", prefix, rand.Text()[:12], int(o.Term.Seconds()), adb.Quote(fmt.Sprintf("%.300s", holder)))
	l := &Lease{shell: shell, stop: func() {}}
	if err := l.await(ctx, o); err != nil {
		shell.Close()
		return nil, err
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.renewing.Go(func() {
		for link.Sleep(ctx, o.Term/6) == nil {
			_ = l.Check(ctx) // a device that is out of reach may come back
		}
	})
	return l, nil
}

func (l *Lease) await(ctx context.Context, o Options) error {
	began, hasTold := time.Now(), false
	for {
		// A job that waits looks seldom, since the holder's trace shows each look.
		pause := min(time.Since(began)/4, 5*time.Second) + mathrand.N(200*time.Millisecond)
		output, err := l.shell.Run(ctx, claim)
		answer := lastLine(output.Text)
		holder, isHeld := strings.CutPrefix(answer, "held ")
		switch {
		case err != nil, answer == "taken":
			return err
		case !isHeld:
			return fmt.Errorf("cannot write a lease in /data/local/tmp, which may be full: %.200s", output.Text)
		case time.Since(began) >= max(o.Wait, leastWait):
			return fmt.Errorf("%w: %.400s; --wait DURATION waits for it", ErrHeld, holder)
		case o.Wait > 0 && !hasTold:
			hasTold = true
			o.Waiting(holder)
		}
		if err := link.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// Check renews the lease. It returns ErrLost, from then on, if another job has removed it as lapsed.
func (l *Lease) Check(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.lost {
		output, err := l.shell.Run(ctx, renew)
		if err != nil {
			return err
		}
		l.lost = lastLine(output.Text) != "kept"
	}
	if l.lost {
		return ErrLost
	}
	return nil
}

// renew does not look at the others' files, since a job that waits has one for a moment.
const renew = `read -r now idle </proc/uptime; identify $$
[ -s $L ] && echo "$$ $who $((${now%.*}+term)) $holder" >>$L; [ -s $L ] && echo kept`

// Release gives the device up. If that fails, the lease lapses with its shell.
func (l *Lease) Release() {
	l.stop()
	l.renewing.Wait()
	_, _ = l.shell.RunOnce(context.Background(), time.Second, "rm -f $L")
	l.shell.Close()
}
