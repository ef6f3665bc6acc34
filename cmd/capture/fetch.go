package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/base/exit"
	"github.com/capture/capture/internal/base/text/units"
	"github.com/capture/capture/internal/record/prebuilt"
)

func fetchCommand(con *console.Console) *cli.Command {
	c := &cli.Command{
		Name: "fetch", Arguments: "trace_processor|tracebox",
		Summary: "download Perfetto's trace_processor or tracebox",
		Description: `No other command downloads anything. The release is pinned (` + prebuilt.Version +
			`) and its SHA-256 is checked.
The program goes into your cache folder, where capture finds it, and its path is printed.

trace_processor opens very large traces and runs full PerfettoSQL. tracebox is for --sideload.

   capture fetch trace_processor
   capture fetch tracebox --mirror https://mirror.example.com/perfetto
   capture fetch tracebox --from ./tracebox`,
	}
	var platform string
	o := prebuilt.Options{Downloading: func(address string, size int64) {
		con.Notef("Downloading %s (%s)", address, units.Bytes(size))
	}}
	known := slices.Concat(prebuilt.Platforms(prebuilt.Tracebox), prebuilt.Platforms(prebuilt.TraceProcessor))
	f := c.Main()
	f.String(&platform, "platform", "fetch for `PLATFORM`, such as android-arm64").
		Otherwise("this machine; for tracebox, every kind of device").Offering(cli.Words(known...))
	f.String(&o.Mirror, "mirror", "download from `URL`/"+prebuilt.Version+"/PLATFORM/FILE")
	f.String(&o.From, "from", "take a local `FILE` instead of downloading").OwnVariable()
	f.Switch(&o.Unpinned, "unpinned", "accept a --from file of another release, or your own build")
	c.Run = func(ctx context.Context, args []string) error {
		tool := prebuilt.Tool(strings.Join(args, " "))
		platforms, err := platformsToFetch(tool, prebuilt.Platform(platform), o)
		if err != nil {
			return exit.With(exit.Usage, err)
		}
		ctx, cancel := con.UntilSignal(ctx)
		defer cancel()
		for _, platform := range platforms {
			path, err := prebuilt.Fetch(ctx, tool, platform, o)
			if err != nil {
				return exit.UsageIf[*prebuilt.InputError](err)
			}
			fmt.Fprintln(con.Stdout, path)
		}
		return nil
	}
	return c
}

func platformsToFetch(tool prebuilt.Tool, asked prebuilt.Platform, o prebuilt.Options) ([]prebuilt.Platform, error) {
	switch {
	case len(prebuilt.Platforms(tool)) == 0:
		return nil, errors.New("say which program to fetch: capture fetch trace_processor, or capture fetch tracebox")
	case o.Unpinned && o.From == "":
		return nil, errors.New("--unpinned needs --from: a download is always checked")
	case asked != "", tool == prebuilt.TraceProcessor:
		return []prebuilt.Platform{cmp.Or(asked, prebuilt.HostPlatform())}, nil
	case o.From == "":
		return prebuilt.Platforms(tool), nil
	}
	if platform, isPinned := prebuilt.PlatformOf(tool, o.From); isPinned {
		return []prebuilt.Platform{platform}, nil
	}
	return nil, fmt.Errorf("%s is missing, or is not tracebox %s; "+
		"for another build, add --unpinned and its --platform, such as android-arm64", o.From, prebuilt.Version)
}
