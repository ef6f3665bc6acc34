package farm

import (
	"slices"

	"github.com/capture/capture/config"
	"github.com/capture/capture/internal/model/datasource"
	"github.com/capture/capture/internal/record/device/launch"
	"github.com/capture/capture/internal/record/device/probe"
)

// newComposition returns nil unless the job traces an app's composables.
func (w *worker) newComposition(cfg *config.Config) *launch.Composition {
	if !w.Composes || len(cfg.Apps()) == 0 {
		return nil
	}
	name, _ := probe.PackageOf(cfg.Apps()[0])
	return &launch.Composition{Shell: w.shell, Package: name}
}

// enableComposition only warns of an app that lacks the library, since the rest of the trace is still good.
func (w *worker) enableComposition(c *launch.Composition, isCold bool) error {
	if c == nil || !slices.Contains(w.current.Session.Sources, datasource.TrackEvent) {
		return nil
	}
	why, err := c.Enable(w.setup, isCold)
	if err == nil && why != "" {
		w.current.NotMeasured["composition"] = why
		w.warn("the trace will not name composables: " + why)
	}
	return err
}
