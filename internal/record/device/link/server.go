package link

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/capture/capture/adb"
)

// serverCheckPeriod is how long an operation runs before the server is asked whether it still lives.
// It is also the least that a server is given to answer.
const serverCheckPeriod = time.Second

var errFrozen = fmt.Errorf("%w: the adb server has stopped answering; restart it", adb.ErrDisconnected)

// watchServer returns a context that ends once the server has been silent for MaxOutage. A device may
// rightly say nothing for a long time, but its server answers a question at once. release ends the
// watch, and returns errFrozen if it struck.
func (l *Link) watchServer(ctx context.Context) (watched context.Context, release func() error) {
	watched, cancel := context.WithCancelCause(ctx)
	timeout, finished := l.MaxOutage, make(chan struct{})
	askVersion := func(ctx context.Context) error {
		_, err := l.Device.Server.Version(ctx)
		return err
	}
	go func() {
		defer close(finished)
		for Sleep(watched, serverCheckPeriod) == nil {
			if err := askServer(watched, timeout, askVersion); errors.Is(err, errFrozen) {
				cancel(err)
			}
		}
	}()
	return watched, func() error {
		cancel(nil)
		<-finished
		if cause := context.Cause(watched); errors.Is(cause, errFrozen) {
			return cause
		}
		return nil
	}
}

// askServer bounds a request that the server answers by itself.
func askServer(ctx context.Context, limit time.Duration, request func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, min(max(limit, serverCheckPeriod), time.Hour))
	defer cancel()
	err := request(bounded)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return errFrozen
	}
	return err
}
