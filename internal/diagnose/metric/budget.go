package metric

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/capture/capture/internal/base/text/prose"
	"github.com/capture/capture/internal/base/text/units"
)

// Budget is a limit on a metric, in the metric's unit.
type Budget struct {
	Metric string  `json:"metric"`
	Limit  float64 `json:"limit"`
	// AtLeast makes Limit a floor rather than a ceiling.
	AtLeast bool `json:"at_least,omitempty"`
}

// String gives the budget in a form that ParseBudget reads.
func (b Budget) String() string {
	relation := "<="
	if b.AtLeast {
		relation = ">="
	}
	return b.Metric + relation + strconv.FormatFloat(b.Limit, 'f', -1, 64)
}

// ParseBudget reads METRIC=VALUE, the worst value that passes; or METRIC<=VALUE or METRIC>=VALUE.
// VALUE may carry a unit that fits the metric: 1.5s, 200MB, 5%.
func (c Catalogue) ParseBudget(text string) (Budget, error) {
	left, value, ok := CutValue(text)
	if !ok {
		return Budget{}, fmt.Errorf("budget %q is not METRIC=VALUE, such as startup.duration_ms=500", text)
	}
	left = strings.TrimSpace(left)
	name := strings.TrimRight(left, "<> ")
	info, err := c.Check(name)
	if err != nil {
		return Budget{}, fmt.Errorf("budget %q: %w", text, err)
	}
	limit, err := ParseAmount(strings.TrimSpace(value), Unit(name))
	if err != nil {
		return Budget{}, fmt.Errorf("budget %q: %w", text, err)
	}
	atLeast := strings.HasSuffix(left, ">") || !strings.HasSuffix(left, "<") && info.Direction == HigherIsBetter
	return Budget{name, limit, atLeast}, nil
}

// CutValue splits METRIC=VALUE at its last equals sign, since the name of a section may hold one.
func CutValue(text string) (name, value string, ok bool) {
	i := strings.LastIndexByte(text, '=')
	if i < 0 {
		return text, "", false
	}
	return text[:i], text[i+1:], true
}

// ParseBudgets reads budgets that commas separate. Any other comma stays, to be refused as part of
// its value: 1,500 could be either of two numbers.
func (c Catalogue) ParseBudgets(text string) ([]Budget, error) {
	var items []string
	for item := range strings.SplitSeq(strings.Trim(text, ", "), ",") {
		if len(items) > 0 && (!strings.Contains(item, "=") || !strings.Contains(items[len(items)-1], "=")) {
			items[len(items)-1] += "," + item
		} else {
			items = append(items, item)
		}
	}
	budgets := make([]Budget, len(items))
	for i, item := range items {
		var err error
		if budgets[i], err = c.ParseBudget(item); err != nil {
			return nil, err
		}
	}
	return budgets, nil
}

// ParseAmount reads a number in a unit, or with a unit of its own that converts to that one.
func ParseAmount(text, unit string) (float64, error) {
	number := strings.TrimSpace(strings.TrimSuffix(strings.ToLower(text), strings.ToLower(unit)))
	if limit, err := strconv.ParseFloat(number, 64); err == nil && !math.IsNaN(limit) && !math.IsInf(limit, 0) {
		return limit, nil
	}
	if d, err := time.ParseDuration(strings.ReplaceAll(text, " ", "")); err == nil {
		switch unit {
		case "ms":
			return units.Duration(d).Millis(), nil
		case "ns":
			return float64(d), nil
		}
	}
	// humanize drops commas, which would read the decimal comma of "1,5GB" as 15 GB.
	if size, err := humanize.ParseBytes(text); err == nil && !strings.Contains(text, ",") {
		switch unit {
		case "MB":
			return float64(size) / 1e6, nil
		case "KiB":
			return float64(size) / 1024, nil
		case "B":
			return float64(size), nil
		}
	}
	if unit == "" {
		return 0, fmt.Errorf("%q is not a number, such as 12 or 0.5", text)
	}
	return 0, fmt.Errorf("%q is not a number of %s, such as 12 or 0.5", text, unit)
}

// BudgetResult is the outcome of one budget.
type BudgetResult struct {
	Budget
	// Value is nil when the metric was not measured, which fails the budget.
	Value  *float64 `json:"value,omitempty"`
	Passed bool     `json:"passed"`
	// Message states the outcome in a sentence.
	Message string `json:"message"`
}

// CheckBudgets holds the metrics against each budget. whyNot explains those that are absent.
func CheckBudgets(m Values, whyNot Reasons, spoiled Spoiled, budgets []Budget) []BudgetResult {
	var results []BudgetResult
	for _, budget := range budgets {
		result := budget.Check(m, whyNot)
		if why := spoiled.Why(budget.Metric, m); why != "" && result.Passed {
			result.Passed, result.Message = false, fmt.Sprintf("%s is %s, but its budget cannot be judged: %s", budget.Metric, Format(budget.Metric, *result.Value), why)
		}
		results = append(results, result)
	}
	return results
}

// Check is CheckBudgets for one budget, on values that are sound.
func (b Budget) Check(m Values, whyNot Reasons) BudgetResult {
	limit := Format(b.Metric, b.Limit)
	value, measured := m[b.Metric]
	if !measured {
		message := fmt.Sprintf("%s was not measured, so its budget of %s fails", b.Metric, limit)
		return BudgetResult{Budget: b, Message: message + prose.After(": ", whyNot.Why(b.Metric))}
	}
	passed, relation := true, "within"
	switch {
	case b.AtLeast && value < b.Limit:
		passed, relation = false, "under"
	case !b.AtLeast && value > b.Limit:
		passed, relation = false, "over"
	}
	return BudgetResult{b, &value, passed, fmt.Sprintf("%s is %s, %s its budget of %s", b.Metric, Format(b.Metric, value), relation, limit)}
}
