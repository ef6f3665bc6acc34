package compare

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/diagnose/topics/sections"
)

// Limit is by how much the metrics that match a pattern may worsen. A metric must pass both parts to fail.
type Limit struct {
	Pattern string
	Percent float64
	// amount is as it was typed, such as 2ms, or "". Under a pattern it counts for the metrics whose unit it fits.
	amount string
	// isAmountOnly says that no share was given.
	isAmountOnly bool
}

// ParseLimit reads LIMIT, which covers every metric, or METRIC=LIMIT, where METRIC may hold *. LIMIT is a
// share, an amount with its unit, or both with a comma between them.
func ParseLimit(text string, known metric.Catalogue) (Limit, error) {
	pattern, value, isNamed := metric.CutValue(text)
	if !isNamed {
		pattern, value = "*", text
	}
	limit := Limit{Pattern: strings.TrimSpace(pattern)}
	if err := limit.parseValue(text, value); err != nil {
		return limit, err
	}
	matching := slices.DeleteFunc(slices.Clone(known), func(info metric.Info) bool { return !limit.canMatch(info) })
	if limit.isNamed() {
		info, err := known.Check(limit.Pattern)
		if err != nil {
			return limit, err
		}
		if info.Direction == metric.Neutral {
			return limit, fmt.Errorf("%s describes a run and has no worse direction; hold it to a value with --budget", limit.Pattern)
		}
		matching = metric.Catalogue{{Name: limit.Pattern}}
	}
	fits := func(info metric.Info) bool { _, ok := limit.amountFor(info.Name); return ok }
	switch {
	case len(matching) == 0:
		return limit, fmt.Errorf("no metric matches %q; the topics are %s", limit.Pattern, strings.Join(topics.All().Names(), ", "))
	case limit.amount != "" && !slices.ContainsFunc(matching, fits) && !fits(metric.Info{Name: limit.Pattern}):
		return limit, fmt.Errorf("%q is not an amount in the unit of %s, such as 2ms, 5MB, or 1pp for a percentage", limit.amount, limit.Pattern)
	}
	return limit, nil
}

func (l *Limit) parseValue(text, value string) error {
	malformed := fmt.Errorf("%q is not PERCENT or METRIC=LIMIT, such as 5%%, startup.duration_ms=2.5%% or frames.p90_ms=5%%,2ms", text)
	share, amount, hasBoth := strings.Cut(value, ",")
	share, amount = strings.TrimSpace(share), strings.TrimSpace(amount)
	if hasBoth && strings.HasSuffix(amount, "%") && !isNumber(share) {
		share, amount = amount, share
	}
	number, hasSign := strings.CutSuffix(share, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case !hasBoth && !hasSign && err != nil && strings.IndexAny(share, ".0123456789") == 0:
		l.amount, l.isAmountOnly = share, true
	case err != nil || !(percent >= 0) || math.IsInf(percent, 0):
		return malformed
	case hasBoth && (!hasSign || amount == "" || strings.ContainsAny(amount, ",%")): // as with a decimal comma
		return malformed
	case !hasSign && percent > 0 && percent < 1:
		return fmt.Errorf("%q could mean %g%% or %g%%; write it with %%", text, percent, tidy(100*percent))
	default:
		l.Percent, l.amount = percent, amount
	}
	return nil
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// amountFor gives the amount in a metric's unit, or false if it has none that fits.
func (l *Limit) amountFor(name string) (float64, bool) {
	unit, text := metric.Unit(name), l.amount
	if unit == "%" {
		unit = "pp" // percentage points, since % is a share
	}
	if isNumber(text) && unit != "" && !l.isNamed() {
		return 0, false
	}
	amount, err := metric.ParseAmount(text, unit)
	return amount, err == nil && amount >= 0
}

// isPassedBy reports whether a metric has worsened by more than the limit.
func (l *Limit) isPassedBy(m *Metric) bool {
	amount, _ := l.amountFor(m.Name)
	return m.worsening(m.change()) > l.Percent && m.worsening(tidy(m.New.level()-m.Base.level())) > amount
}

// text gives the limit as it holds for a metric.
func (l *Limit) text(name string) string {
	share := fmt.Sprintf("%g%%", l.Percent)
	switch _, hasAmount := l.amountFor(name); {
	case l.isAmountOnly:
		return l.amount
	case hasAmount:
		return share + " and " + l.amount
	}
	return share
}

func (l *Limit) isNamed() bool { return !strings.Contains(l.Pattern, "*") }

func (l *Limit) canMatch(info metric.Info) bool {
	return metric.Matches(l.Pattern, info.Name) || metric.Matches(info.Name, l.Pattern)
}

func (l *Limit) covers(m *Metric) bool {
	_, hasAmount := l.amountFor(m.Name)
	return metric.Matches(l.Pattern, m.Name) && m.info.Direction != metric.Neutral && (hasAmount || !l.isAmountOnly)
}

// isExceptionTo reports whether the limit picks out a part of what a wider one covers.
func (l *Limit) isExceptionTo(wider *Limit) bool {
	return metric.Matches(wider.Pattern, l.Pattern) && !metric.Matches(l.Pattern, wider.Pattern)
}

// limitsOn lists the limits that hold for a metric: all that cover it, and have no exception for it.
func (gate Gate) limitsOn(m *Metric) []*Limit {
	var covering []*Limit
	for i := range gate.Limits {
		if gate.Limits[i].covers(m) {
			covering = append(covering, &gate.Limits[i])
		}
	}
	return slices.DeleteFunc(slices.Clone(covering), func(wider *Limit) bool {
		return slices.ContainsFunc(covering, func(l *Limit) bool { return l.isExceptionTo(wider) })
	})
}

// Sections lists those that the limits and budgets name.
func (gate Gate) Sections() (names []string) {
	for _, limit := range gate.Limits {
		names = append(names, sections.NameIn(limit.Pattern))
	}
	for _, budget := range gate.Budgets {
		names = append(names, sections.NameIn(budget.Metric))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
