package recorder

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

// Prepare fits the config to the device and puts everything in place, so that Start is quick.
// What it leaves out, it reports as warnings. A Session that will not be started needs Discard.
func Prepare(ctx context.Context, device *adb.Device, cfg *config.Config, o Options) (*Session, error) {
	o = o.withDefaults()
	key := strings.ToLower(rand.Text()[:12])
	host, _ := os.Hostname()
	awaited, _ := cfg.Until()
	r := &record{
		Awaited: awaited,
		ID:      cmp.Or(o.ID, key[:6]), Key: key[6:], Host: host, Apps: cfg.Apps(),
		Sideloaded: o.Tracebox != nil, StoppedLater: o.StoppedLater,
	}
	if err := cmp.Or(ValidateID(r.ID), device.Ready()); err != nil {
		return nil, err
	}
	s := newSession(device, r, o)
	s.link.Prelude += claim
	plan := planner{record: r, options: o, progress: s.progress}
	facts, err := probe.Ask(ctx, s.link)
	if err == nil {
		err = cmp.Or(plan.describeDevice(facts), plan.checkAwaited())
	}
	if err == nil {
		cfg, err = plan.planApps(ctx, s.link, cfg, facts)
	}
	if err == nil {
		err = s.properties.plan(ctx, plan.wantedProperties(cfg, facts), facts.Properties)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	setup := installer{&uploader{link: s.link, record: r}, plan, s.properties}
	fitted, err := setup.install(ctx, cfg, facts)
	if err != nil {
		return nil, s.giveUp(ctx, err)
	}
	s.config = fitted
	s.starter = &starter{s.remote, setup.uploader}
	return s, nil
}

// installer changes the device so that the capture can start.
type installer struct {
	*uploader
	plan       planner
	properties *properties
}

// install puts the capture on the device, and returns its config as fitted.
func (in installer) install(ctx context.Context, cfg *config.Config, facts *probe.Facts) (*config.Config, error) {
	if len(in.record.Properties) > 0 {
		if err := in.switchOn(ctx, cfg, facts); err != nil {
			return nil, err
		}
	}
	fitted, err := in.plan.fit(cfg, facts)
	if err != nil {
		return nil, err
	}
	if err := in.pushRecord(ctx); err != nil {
		return nil, err
	}
	if err := in.claimID(ctx); err != nil {
		return nil, err
	}
	switch {
	case in.record.Sideloaded:
		err = in.pushTracebox(ctx, facts.ABI())
	case in.record.APILevel < 30 && !facts.TracedRunning():
		err = in.enableTraced(ctx)
	}
	return fitted, err
}

// switchOn sets the system properties, and asks again for the data sources, which they may bring.
// The record goes first, so that whoever finds it can undo the change.
func (in installer) switchOn(ctx context.Context, cfg *config.Config, facts *probe.Facts) error {
	if err := in.pushRecord(ctx); err != nil {
		return err
	}
	if _, err := in.link.Run(ctx, claim); err != nil {
		return err
	}
	if err := in.properties.set(ctx); err != nil || facts.ServiceState == nil {
		return err
	}
	gpu := gpuSources{link: in.link, record: in.record, progress: in.plan.progress}
	service, err := gpu.start(ctx, cfg, facts)
	if len(service.Sources()) > 0 {
		facts.ServiceState, _ = proto.Marshal(service.TracingServiceState) // it has no required fields
	}
	return err
}

// claimID marks the capture as ours, and checks that no other has an id that the caller chose.
func (in installer) claimID(ctx context.Context) error {
	script := claim
	if in.plan.options.ID != "" {
		script += `for f in ` + statePrefix + in.record.ID + `.*.json; do ` +
			`[ -e $f ] && [ $f != $B.json ] && echo taken; done`
	}
	output, err := in.link.Run(ctx, script)
	if strings.Contains(output.Text, "taken") {
		return fmt.Errorf("%w: the device already has a capture with the id %s; "+
			"collect it with `capture stop --id %[2]s`, or choose another id", ErrRejected, in.record.ID)
	}
	return err
}

func (in installer) pushTracebox(ctx context.Context, abi string) error {
	path, err := in.plan.options.Tracebox(ctx, abi)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return in.push(ctx, program, ".tracebox", 0o755)
}

// enableTraced starts the tracing service, which most phones with Android 9 and 10 ship switched off.
func (in installer) enableTraced(ctx context.Context) error {
	const limit = 5 * time.Second
	for began := time.Now(); time.Since(began) < limit; {
		output, err := in.link.Run(ctx, `setprop persist.traced.enable 1; [ "$(getprop init.svc.traced)" = running ]`)
		if err != nil {
			return err
		}
		if output.ExitCode == 0 {
			in.plan.warnf("traced was off, and is now on for good; to undo that: " +
				"adb shell setprop persist.traced.enable 0")
			return nil
		}
		if err := link.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: traced does not run, even with persist.traced.enable set; use --sideload", ErrRejected)
}
