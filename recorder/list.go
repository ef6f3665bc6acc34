package recorder

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

// listScript prints four lines for each capture: its base, status, who is in charge of it, and record.
const listScript = `for f in ` + statePrefix + `*.json; do [ -s $f ] || continue
B=${f%.json}; echo $B; status
if alive $B.owner; then echo attended; elif [ -s $B.owner ]; then echo orphaned
elif [ -e $B.stop ]; then echo stopped; else echo free; fi; cat $f
done 2>/dev/null`

// List returns the captures on a device, whoever made them, oldest first. Other tools' sessions are
// not among them. Of the options, only ReconnectTimeout and Progress apply.
func List(ctx context.Context, device *adb.Device, o Options) ([]*Session, error) {
	if err := device.Ready(); err != nil {
		return nil, err
	}
	o = o.withDefaults()
	shell := newLink(device, o)
	defer shell.Close()
	output, err := shell.Run(ctx, listScript)
	if err != nil {
		return nil, err
	}
	var sessions []*Session
	for entry := range strings.SplitSeq("\n"+output.Text, "\n"+statePrefix) {
		lines := strings.SplitN(entry, "\n", 4)
		if len(lines) < 4 {
			continue
		}
		base, statusLine, owner, stored := statePrefix+lines[0], lines[1], lines[2], lines[3]
		s, ok := parseSession(device, o, base, statusLine, stored)
		if !ok {
			progress(o.Progress).warnf("skipping %s.json, which is damaged or from a later version of capture", base)
			continue
		}
		s.attended, s.orphaned = owner == "attended", owner == "orphaned"
		// A command that records is either killed, or stops the capture before it lets go of it.
		s.stoppedLater = s.record.StoppedLater || owner == "free"
		if !s.attended {
			s.link.Prelude += claim
		}
		s.bytes, _ = device.Size(ctx, s.record.tracePath()) // there may be no file yet
		sessions = append(sessions, s)
	}
	noteEnded(ctx, shell, sessions)
	slices.SortStableFunc(sessions, func(a, b *Session) int { return a.startedAt.Compare(b.startedAt) })
	return sessions, nil
}

// noteEnded finds the detached sessions that are over, by asking traced or else by their age.
func noteEnded(ctx context.Context, shell *link.Link, sessions []*Session) {
	ask := sync.OnceValue(func() probe.Service {
		service, _ := probe.AskService(ctx, shell) // no answer settles nothing
		return service
	})
	for _, s := range sessions {
		mayHaveEnded := s.record.isDetached && s.status.state == StateRecording
		if mayHaveEnded && !s.stopper.noteService(ask()) {
			s.stopper.endedByItself = s.status.age >= s.record.limit()
		}
	}
}

func parseSession(device *adb.Device, o Options, base, statusLine, description string) (*Session, bool) {
	st, statusErr := parseStatus(statusLine)
	r, recordErr := loadRecord(description, nil)
	// The id and key become paths in scripts, so the device is not trusted with them.
	isSafe := ValidateID(r.ID) == nil && ValidateID(r.Key) == nil && r.base() == base
	if statusErr != nil || recordErr != nil || !isSafe {
		return nil, false
	}
	s := newSession(device, &r, o)
	s.status = st
	if st.age > 0 {
		s.startedAt = time.Now().Add(-st.age)
	}
	return s, true
}
