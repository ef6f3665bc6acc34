package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// respell turns a flag's value, as people write it, into the one form that the commands read.
func respell(flag cli.Flag, value string) string {
	name := flag.Names()[0]
	_, isDuration := flag.(*cli.DurationFlag)
	isMoment := (name == "from" || name == "to") && !flag.(*cli.StringFlag).TakesFile
	switch {
	case isDuration || isMoment || name == "time":
		return respellDuration(value)
	case slices.Contains([]string{"format", "engine", "source", "measure", "sort", "group-by", "ui-route"}, name):
		return strings.ToLower(value)
	}
	return value
}

// respellDuration turns "1 min 30sec" into 1m30s.
func respellDuration(text string) string {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	for unit, spellings := range map[string]string{"ms": "msec|millisecond", "s": "sec|second", "m": "min|minute", "h": "hr|hour"} {
		text = regexp.MustCompile(`(\d)(?:`+spellings+`)s?(\d|$)`).ReplaceAllString(text, "${1}"+unit+"${2}")
	}
	return text
}

// splitApp takes an app as `pm list packages` prints it, or with an activity as `am start` takes it.
// A native process's path begins with its slash.
func splitApp(text string) (app, activity string) {
	text = strings.TrimPrefix(text, "package:")
	if app, activity, _ = strings.Cut(text, "/"); !strings.Contains(app, ".") || strings.HasPrefix(app, ".") || strings.HasSuffix(text, ".apk") {
		return text, ""
	}
	return app, activity
}

// appList returns the apps that a flag names.
func appList(c *cli.Context, flag string) []string {
	var apps []string
	for _, text := range commaList(c, flag) {
		if app, _ := splitApp(text); !slices.Contains(apps, app) {
			apps = append(apps, app)
		}
	}
	return apps
}

// namedApps is --app for a report, to which "*", for every app, says no more than naming none.
func namedApps(c *cli.Context) []string {
	if apps := slices.DeleteFunc(appList(c, "app"), func(app string) bool { return app == "*" }); len(apps) > 0 {
		return apps
	}
	return nil
}
