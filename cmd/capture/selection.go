package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/record/device/fleet"
)

const devicesCategory = "Which devices"

func serverFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "server", Category: devicesCategory, DefaultText: "the one that adb uses",
		Usage: "use the adb server at `HOST:PORT`; repeatable"}
}

func serialFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "serial", Aliases: []string{"s"}, Category: devicesCategory, DefaultText: "$ANDROID_SERIAL, or the only device",
		Usage: "use the device `SERIAL`; repeatable"}
}

// selectionFlags are the flags that say which devices a command is about.
func selectionFlags() []cli.Flag {
	return []cli.Flag{
		serialFlag(),
		&cli.BoolFlag{Name: "all", Category: devicesCategory, Usage: "use every device"},
		&cli.StringSliceFlag{Name: "model", Category: devicesCategory,
			Usage: "use every device whose model matches `PATTERN`, such as 'Pixel*'; repeatable"},
		&cli.StringFlag{Name: "api", Category: devicesCategory, Usage: "use every device at an API level in `RANGE`: 34, 31-34, 31+ or -30"},
		serverFlag(),
	}
}

func selectionFromFlags(c *cli.Context) (fleet.Selection, error) {
	selection := fleet.Selection{Serials: commaList(c, "serial"), Models: commaList(c, "model"), All: c.Bool("all")}
	// In a script, an empty value is an unset variable, and the default could be another device.
	for _, flag := range []string{"serial", "server", "model"} {
		if len(c.StringSlice(flag)) > 0 && len(commaList(c, flag)) == 0 {
			return selection, usagef("--%s is empty; give it a value", flag)
		}
	}
	if selection.All && len(selection.Serials) > 0 {
		return selection, usagef("--all and --serial contradict each other; give one")
	}
	var err error
	if c.IsSet("api") {
		if selection.MinAPI, selection.MaxAPI, err = parseAPIRange(c.String("api")); err != nil {
			return selection, err
		}
	}
	if len(selection.Serials) == 0 {
		selection.All = selection.All || c.IsSet("api") || len(selection.Models) > 0
		if serial := variable("ANDROID_SERIAL"); serial != "" && !selection.All && !c.Bool("demo") {
			selection.Serials = []string{serial}
		}
	}
	selection.NamedServers = c.IsSet("server")
	selection.Servers, err = serversFromFlags(c)
	return selection, withExit(exitUsage, err)
}

func serversFromFlags(c *cli.Context) ([]*adb.Server, error) {
	var servers []*adb.Server
	for _, address := range commaList(c, "server") {
		server, err := adb.ParseServer(address)
		if err != nil {
			return nil, fmt.Errorf("--server: %w", err)
		}
		if !slices.ContainsFunc(servers, func(other *adb.Server) bool { return other.String() == server.String() }) {
			servers = append(servers, server)
		}
	}
	if len(servers) > 0 {
		return servers, nil
	}
	server, err := adb.DefaultServer()
	return []*adb.Server{server}, err
}

// parseAPIRange returns 0 for an open end.
func parseAPIRange(text string) (lowest, highest int, err error) {
	from, to, isRange := strings.Cut(strings.Replace(text, "+", "-", 1), "-")
	if !isRange {
		to = from
	}
	valid := from != "" || to != ""
	level := func(digits string) int {
		n, err := strconv.Atoi(digits)
		valid = valid && (digits == "" || err == nil && n > 0)
		return n
	}
	if lowest, highest = level(from), level(to); !valid || highest != 0 && highest < lowest {
		return 0, 0, usagef("--api %q is not a level or a range, such as 34, 31-34, 31+ or -30", text)
	}
	return lowest, highest, nil
}
