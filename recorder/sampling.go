package recorder

import (
	"context"
	"slices"
	"sync"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/record/device/link"
	"github.com/capture/capture/internal/record/device/probe"
)

// planApps asks which apps are installed and, meanwhile on a connection of its own, which allow the sampling that
// nobody asked for. It leaves that out unless it can be had.
func (p planner) planApps(ctx context.Context, shell *link.Link, cfg *config.Config, facts *probe.Facts) (*config.Config, error) {
	var err error
	var listing sync.WaitGroup
	if len(p.record.Apps) > 0 {
		listing.Go(func() { err = facts.ListPackages(ctx, shell) })
	}
	if cfg.SamplesUnasked() && !p.canSample(ctx, shell.Device, facts) {
		cfg = cfg.WithoutSampling()
	}
	listing.Wait()
	return cfg, err
}

// canSample says which call stacks can be had, and reports whether any can.
func (p planner) canSample(ctx context.Context, device *adb.Device, facts *probe.Facts) bool {
	offered := facts.Service().Sources()
	if p.record.Sideloaded || !facts.CanSampleStacks() || len(offered) > 0 && !slices.Contains(offered, datasource.Perf) {
		return false
	}
	allowed := p.record.Apps
	if !facts.DebugBuild() {
		answer := facts.AskProfileable(ctx, device, allowed)
		allowed = slices.DeleteFunc(slices.Clone(allowed), func(app string) bool {
			refusal := answer.Refusal(app)
			if refusal != "" {
				p.notef("Recording without call stacks of %s: %s", app, refusal)
			}
			return refusal != ""
		})
	}
	if len(allowed) > 0 {
		p.notef("Sampling the call stacks of %s at 100 Hz, which slows the device a little; --without callstacks turns that off.",
			prose.JoinAnd(allowed))
	}
	return len(allowed) > 0
}

// AwaitSampler waits up to 3 s for a sampler that nobody asked for, which Start does not. Call it before
// acting on the app, to have the stacks of that from its beginning.
func (s *Session) AwaitSampler(ctx context.Context) error {
	if s.starter == nil || !s.config.SamplesUnasked() {
		return nil
	}
	return s.starter.awaitProfilers(ctx, []string{datasource.Perf})
}
