package main

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/diagnose/analysis"
	"github.com/capture/capture/internal/diagnose/topics/sqlmetrics"
	"github.com/capture/capture/internal/model/trace"
)

const questionCategory = "Your own question"

// windowFlags narrow a report.
func windowFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "from", Category: questionCategory, Usage: "measure from this `TIME` after the trace's start, such as 1.5s, or from a timestamp in nanoseconds"},
		&cli.StringFlag{Name: "to", Category: questionCategory, Usage: "measure up to this `TIME`"},
		&cli.StringFlag{Name: "during", Category: questionCategory, Usage: "measure from the first `SLICE` of this name to the end of the last; * is a wildcard"},
	}
}

// questionFlags narrow a report, and add the user's own metrics to it.
func questionFlags() []cli.Flag {
	return append(windowFlags(),
		&cli.StringSliceFlag{Name: "section", Category: questionCategory, Usage: "add the metrics section.`NAME`.count, .sum_ms, .mean_ms, .max_ms and .first_ms of the app's slices of that name; repeatable"},
		&cli.StringSliceFlag{Name: "metric", Category: questionCategory, Usage: "add the metric sql.NAME, the one number that the SQL in FILE returns, given as `NAME=FILE`; repeatable"})
}

// windowFromFlags reads windowFlags. Its errors are the user's.
func windowFromFlags(c *cli.Context) (analysis.Window, error) {
	w := analysis.Window{During: c.String("during")}
	if err := errors.Join(readParsed(c, "from", &w.From, trace.ParseMoment), readParsed(c, "to", &w.To, trace.ParseMoment)); err != nil {
		return w, withExit(exitUsage, err)
	}
	if w.To.IsNoLaterThan(w.From) {
		return w, usagef("--to must be later than --from")
	}
	// In a script, an empty value is an unset variable.
	if c.IsSet("during") && w.During == "" {
		return w, usagef("--during is empty; give it the name of a slice")
	}
	return w, nil
}

// questionFromFlags reads --app and questionFlags. Its errors are the user's.
func questionFromFlags(c *cli.Context) (o analysis.Options, err error) {
	o.Apps = namedApps(c)
	if o.Window, err = windowFromFlags(c); err != nil {
		return o, err
	}
	if o.Sections = c.StringSlice("section"); slices.Contains(o.Sections, "") {
		return o, usagef("--section is empty; give it the name of a slice")
	}
	for _, text := range c.StringSlice("metric") {
		question, err := readMetric(c.Context, text)
		if err != nil {
			return o, usagef("--metric %s: %w", text, err)
		}
		if hasQuestion(o, sqlmetrics.Prefix+question.Name) {
			return o, usagef("--metric names %s twice", question.Name)
		}
		o.Questions = append(o.Questions, question)
	}
	return o, nil
}

func readMetric(ctx context.Context, text string) (analysis.Question, error) {
	name, path, _ := strings.Cut(text, "=")
	name = strings.TrimPrefix(strings.TrimSpace(name), sqlmetrics.Prefix)
	if !regexp.MustCompile(`^[\pL\d_.-]+$`).MatchString(name) || path == "" {
		return analysis.Question{}, errors.New("give NAME=FILE, such as inflate_ms=inflate.sql, with only letters, digits, _, - and . in NAME")
	}
	script, err := readScript(path)
	if err != nil {
		return analysis.Question{}, err
	}
	return analysis.Question{Name: name, Tables: script.Options().Tables, Ask: script.Number}, script.CheckNumber(ctx)
}

func hasQuestion(o analysis.Options, metric string) bool {
	return slices.ContainsFunc(o.Questions, func(q analysis.Question) bool { return sqlmetrics.Prefix+q.Name == metric })
}

// checkSQLBudgets refuses a budget on SQL that nothing would run.
func checkSQLBudgets(o analysis.Options) error {
	for _, budget := range o.Budgets {
		if name, ok := strings.CutPrefix(budget.Metric, sqlmetrics.Prefix); ok && !hasQuestion(o, budget.Metric) {
			return usagef("the budget on %s needs its SQL; add --metric %s=FILE", budget.Metric, name)
		}
	}
	return nil
}
