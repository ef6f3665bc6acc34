package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/prebuilt"
)

func fetchCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "fetch",
		Usage:     "download Perfetto's trace_processor or tracebox",
		ArgsUsage: "trace_processor|tracebox",
		Description: `No other command downloads anything. The release is pinned (` + prebuilt.Version + `) and its SHA-256 is checked.
The program goes into your cache folder, where capture finds it, and its path is printed.

trace_processor opens very large traces and runs full PerfettoSQL. tracebox is for --sideload.

   capture fetch trace_processor
   capture fetch tracebox --mirror https://mirror.example.com/perfetto
   capture fetch tracebox --from ./tracebox`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "platform", Usage: "fetch for `PLATFORM`, such as android-arm64", DefaultText: "this machine; for tracebox, every kind of device"},
			&cli.StringFlag{Name: "mirror", Usage: "download from `URL`/" + prebuilt.Version + "/PLATFORM/FILE"},
			&cli.StringFlag{Name: "from", Usage: "take a local `FILE` instead of downloading", TakesFile: true},
			&cli.BoolFlag{Name: "unpinned", Usage: "accept a --from file of another release, or your own build"},
		},
		Action: func(c *cli.Context) error { return fetch(c, con) },
	}
}

func fetch(c *cli.Context, con *console) error {
	tool := prebuilt.Tool(c.Args().First())
	if c.NArg() != 1 || len(prebuilt.Platforms(tool)) == 0 {
		return usagef("say which program to fetch: capture fetch trace_processor, or capture fetch tracebox")
	}
	if c.Bool("unpinned") && c.String("from") == "" {
		return usagef("--unpinned needs --from: a download is always checked")
	}
	platforms, err := platformsToFetch(c, tool)
	if err != nil {
		return err
	}
	ctx, cancel := con.untilSignal(c.Context)
	defer cancel()
	for _, platform := range platforms {
		path, err := prebuilt.Fetch(ctx, tool, platform, prebuilt.Options{
			Mirror: c.String("mirror"), From: c.String("from"), Unpinned: c.Bool("unpinned"),
			Downloading: func(address string, size int64) {
				con.notef("Downloading %s (%s)", address, units.Bytes(size).String())
			},
		})
		if _, isInput := errors.AsType[*prebuilt.InputError](err); isInput {
			return withExit(exitUsage, err)
		} else if err != nil {
			return err
		}
		fmt.Fprintln(con.stdout, path)
	}
	return nil
}

func platformsToFetch(c *cli.Context, tool prebuilt.Tool) ([]prebuilt.Platform, error) {
	platform, from := prebuilt.Platform(c.String("platform")), c.String("from")
	switch {
	case platform != "":
	case tool == prebuilt.TraceProcessor:
		platform = prebuilt.HostPlatform()
	case from == "":
		return prebuilt.Platforms(tool), nil
	default:
		var pinned bool
		if platform, pinned = prebuilt.PlatformOf(tool, from); !pinned {
			return nil, usagef("%s is missing, or is not tracebox %s; for another build, add --unpinned and its --platform, such as android-arm64", from, prebuilt.Version)
		}
	}
	return []prebuilt.Platform{platform}, nil
}
