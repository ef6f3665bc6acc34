package compare

import (
	"cmp"
	"fmt"

	"github.com/capture/capture/internal/units"
)

// cohort is a group's runs on one side.
type cohort struct {
	side   string
	runs   []*Run
	failed int
}

func (g *Group) cohorts() []cohort {
	return []cohort{{"base", g.base, g.BaseFailed}, {"new", g.next, g.NewFailed}}
}

// shortfall says why too few runs are left to judge a metric, or with "" any metric. It is "" if enough
// are. What is left of a side that often failed is no fair sample: the slow runs may be those that did.
func (gate Gate) shortfall(name string, cohorts ...cohort) string {
	for _, c := range cohorts {
		planned, good, loss := len(c.runs)+c.failed, 0, ""
		for _, run := range c.runs {
			if why := run.Spoiled.Why(name, run.Metrics); why != "" {
				loss = cmp.Or(loss, why)
			} else {
				good++
			}
		}
		if good >= cmp.Or(gate.MinRuns, 2*planned/3+1) {
			continue
		}
		text := fmt.Sprintf("%d of %s in %s can be used", good, units.Count(planned, "run"), c.side)
		remedy := "--resume records those that are missing"
		if c.failed > 0 {
			text += fmt.Sprintf("; %d failed or were not made", c.failed)
		}
		if loss != "" {
			text, remedy = fmt.Sprintf("%s; in %d, %s", text, len(c.runs)-good, loss), "capture analyze says how to lose less"
		}
		if gate.MinRuns > 0 {
			return fmt.Sprintf("%s. --min-runs asks for %d", text, gate.MinRuns)
		}
		return fmt.Sprintf("%s. That takes over two thirds, unless --min-runs sets another floor; %s", text, remedy)
	}
	return ""
}
