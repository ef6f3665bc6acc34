package recorder

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/record/device/probe"
)

const (
	// android9Duration stands in for "until stopped" where a capture cannot be stopped.
	android9Duration = 10 * time.Second
	minFreeBytes     = 4 << 20
	// A cap below this is worth a warning, since an ordinary capture could reach it.
	lowFileCap = 256 << 20
)

// Prepare fits the config to the device and puts everything in place, so that Start is quick.
// What it leaves out, it reports as warnings. A Session that will not be started needs Discard.
func Prepare(ctx context.Context, device *adb.Device, cfg *config.Config, o Options) (*Session, error) {
	o = o.withDefaults()
	key := strings.ToLower(rand.Text()[:12])
	host, _ := os.Hostname()
	r := record{SchemaVersion: backgroundVersion, ID: cmp.Or(o.ID, key[:6]), Key: key[6:], Host: host, Apps: cfg.Apps(), Sideloaded: o.Tracebox != nil}
	r.StoppedLater = o.StoppedLater
	if err := cmp.Or(ValidateID(r.ID), device.Ready()); err != nil {
		return nil, err
	}
	s := newSession(device, r, o)
	s.link.Prelude += claim
	facts, err := probe.Ask(ctx, s.link, len(r.Apps) > 0)
	if err == nil {
		err = s.describeDevice(facts)
	}
	if err == nil {
		err = s.planProperties(ctx, s.wantedProperties(cfg, facts), facts.Properties)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	if err := s.install(ctx, cfg, facts); err != nil {
		return nil, s.giveUp(ctx, err)
	}
	return s, nil
}

// describeDevice notes what the device is, and refuses one that cannot record.
func (s *Session) describeDevice(facts *probe.Facts) error {
	r := &s.record
	r.Model, r.APILevel, r.Fingerprint = facts.Model(), facts.APILevel(), facts.Fingerprint()
	r.Emulator, r.DebugBuild, r.UID = facts.Emulator(), facts.DebugBuild(), facts.UID
	r.MaxDurationMS = s.options.MaxDuration.Milliseconds()
	if r.APILevel < 28 && !r.Sideloaded {
		return fmt.Errorf("%w: API level %d has no Perfetto; run `capture fetch tracebox`, then add --sideload", ErrUnsupported, r.APILevel)
	}
	return s.planSpace(facts.FreeBytes)
}

// fit settles what will be recorded, without changing the device.
func (s *Session) fit(cfg *config.Config, facts *probe.Facts) error {
	r := &s.record
	limits := config.Session{
		Name: r.detachKey(), MaxDuration: s.options.MaxDuration, MaxFileBytes: r.MaxFileBytes,
		IntoFile: r.APILevel >= 29 && !r.Sideloaded, HeapDumpDelay: s.options.HeapDumpDelay,
	}
	if r.onAndroid9() && cfg.Duration() == 0 {
		limits.Duration = android9Duration
		s.warnf("Android 9 cannot stop a capture, so this one lasts %v; set another --time, or use --sideload", android9Duration)
	}
	abilities := config.Device{APILevel: r.APILevel, DebugBuild: r.DebugBuild, Sideloaded: r.Sideloaded, AtraceCategories: facts.Categories}
	if !r.Sideloaded {
		abilities.ServiceState = facts.ServiceState
	}
	fitted, omissions, err := cfg.Fit(abilities, limits)
	s.adopt(fitted, s.explainGPU(omissions, facts))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	for _, warning := range fitted.Warnings() {
		s.warnf("%s", warning)
	}
	r.DurationMS = fitted.Duration().Milliseconds()
	if r.whyNotDetached() == "" {
		r.SchemaVersion = detachedVersion
	}
	if offered := facts.Service().Sources(); len(offered) > 0 && !r.Sideloaded {
		r.Unoffered = slices.DeleteFunc(slices.Clone(r.Sources), func(source string) bool { return slices.Contains(offered, source) })
	}
	s.warnOfDoubts(facts)
	return nil
}

func (s *Session) warnOfDoubts(facts *probe.Facts) {
	r := &s.record
	for _, app := range r.Apps {
		if err := facts.CheckInstalled(app); err != nil {
			s.warnf("%v", err)
		}
	}
	if slices.Contains(r.Sources, datasource.Perf) && !r.Sideloaded && !facts.CanSampleStacks() {
		s.warnf("this kernel does not announce support for CPU sampling (sys.init.perf_lsm_hooks), so there may be no call stacks")
	}
}

// planSpace caps the trace at half the free space, so that the device stays usable.
func (s *Session) planSpace(free int64) error {
	switch {
	case free < 0:
		return nil
	case free < minFreeBytes:
		return fmt.Errorf("%w: %s is free; delete some files, and see `capture status` for traces that were never collected",
			ErrNoSpace, units.Bytes(free).String())
	}
	s.record.MaxFileBytes = free / 2
	if s.record.MaxFileBytes < lowFileCap {
		s.warnf("the device has only %s free, so the trace is capped at %s", units.Bytes(free).String(), units.Bytes(free/2).String())
	}
	return nil
}

// adopt makes a config the session's, and reports what it lacks.
func (s *Session) adopt(cfg *config.Config, omissions []config.Omission) {
	r := &s.record
	for _, omission := range omissions {
		s.warnf("%v", omission)
		if omission.Kind == config.KindSource && !omission.Optional {
			r.LeftOut = append(r.LeftOut, leftOutSource{omission.Name, omission.Reason})
		}
	}
	if cfg != nil {
		s.config = cfg
		r.Config, r.SessionName, r.Sources = cfg.Text(), cfg.SessionName(), cfg.DataSources()
		r.Streams, r.Triggers, r.StopTimeoutMS = cfg.WritePeriod() > 0, cfg.HasTriggers(), cfg.StopTimeout().Milliseconds()
	}
}

// install puts the capture on the device.
func (s *Session) install(ctx context.Context, cfg *config.Config, facts *probe.Facts) error {
	if len(s.record.Properties) > 0 {
		if err := s.switchOn(ctx, cfg, facts); err != nil {
			return err
		}
	}
	if err := s.fit(cfg, facts); err != nil {
		return err
	}
	if err := s.pushConfig(ctx); err != nil {
		return err
	}
	if err := s.claimID(ctx); err != nil {
		return err
	}
	if s.record.Sideloaded {
		return s.pushTracebox(ctx, facts.ABI())
	}
	if s.record.APILevel < 30 && !facts.TracedRunning() {
		return s.enableTraced(ctx)
	}
	return nil
}

// switchOn sets the system properties, and asks again for the data sources, which they may bring.
// The record goes first, so that whoever finds it can undo the change.
func (s *Session) switchOn(ctx context.Context, cfg *config.Config, facts *probe.Facts) error {
	if err := s.pushRecord(ctx); err != nil {
		return err
	}
	if _, err := s.link.Run(ctx, claim); err != nil {
		return err
	}
	if err := s.setProperties(ctx); err != nil || facts.ServiceState == nil {
		return err
	}
	service, err := s.startGPUSources(ctx, cfg, facts)
	if len(service.Sources()) > 0 {
		facts.ServiceState, _ = proto.Marshal(service.TracingServiceState) // it has no required fields
	}
	return err
}

// claimID marks the capture as ours, and checks that no other has an id that the caller chose.
func (s *Session) claimID(ctx context.Context) error {
	script := claim
	if s.options.ID != "" {
		script += `for f in ` + statePrefix + s.record.ID + `.*.json; do [ -e $f ] && [ $f != $B.json ] && echo taken; done`
	}
	output, err := s.link.Run(ctx, script)
	if strings.Contains(output.Text, "taken") {
		return fmt.Errorf("%w: the device already has a capture with the id %s; collect it with `capture stop --id %[2]s`, or choose another id", ErrRejected, s.record.ID)
	}
	return err
}

func (s *Session) pushRecord(ctx context.Context) error {
	description, err := json.Marshal(&s.record)
	if err != nil {
		return err
	}
	description = append(description, '\n')
	if !s.hasRecord {
		err = s.push(ctx, description, ".json", 0o644)
		s.hasRecord = err == nil
		return err
	}
	// adbd deletes the target of a push that is cut short, and the record says what must be undone.
	if err := s.push(ctx, description, ".json.new", 0o644); err != nil {
		return err
	}
	_, err = s.link.Run(ctx, "[ -e $B.json.new ] && mv $B.json.new $B.json")
	return err
}

func (s *Session) pushConfig(ctx context.Context) error {
	if err := s.pushRecord(ctx); err != nil {
		return err
	}
	data, _ := s.config.Encode()
	return s.push(ctx, data, ".config", 0o644)
}

func (s *Session) pushTracebox(ctx context.Context, abi string) error {
	path, err := s.options.Tracebox(ctx, abi)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return s.push(ctx, program, ".tracebox", 0o755)
}

func (s *Session) push(ctx context.Context, data []byte, extension string, mode fs.FileMode) error {
	err := s.link.Retry(ctx, func(ctx context.Context) (bool, error) {
		return false, s.link.Device.Push(ctx, data, s.record.base()+extension, mode)
	})
	if err != nil && strings.Contains(err.Error(), "No space left") {
		return fmt.Errorf("%w; delete some files (%w)", ErrNoSpace, err)
	}
	return err
}
