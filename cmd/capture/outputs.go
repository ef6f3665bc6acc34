package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/atomicfile"
	"github.com/capture/capture/internal/ingest"
	"github.com/capture/capture/internal/results"
)

// guardOutputs refuses, before any work, the files of these flags if one cannot be written or would
// destroy something: a trace, a manifest, one of the command's inputs, or another of its outputs.
// Every file that a command writes beside a capture's own trace goes through it.
func guardOutputs(c *cli.Context, flags ...string) error {
	for _, flag := range flags {
		path := c.String(flag)
		if path == "" {
			continue
		}
		if err := guardNamedFiles(c, flag, path); err != nil {
			return err
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && (ingest.IsTrace(path) || filepath.Base(path) == results.ManifestName) {
			return usagef("--%s %s would overwrite a trace or a manifest; name another file", flag, path)
		}
		if err := atomicfile.Check(path); err != nil {
			return usagef("--%s: %w", flag, err)
		}
	}
	return nil
}

// guardNamedFiles refuses the path of an output flag if the command line also names it for another use.
func guardNamedFiles(c *cli.Context, output, path string) error {
	named := c.Args().Slice()
	if c.Command.Name == "record" { // those are a command's, which may well mention the output
		named = nil
	}
	named = append(named, namedFiles(c, "metric", "apk")...)
	for _, flag := range c.Command.Flags {
		if file, ok := flag.(*cli.StringFlag); ok && file.TakesFile && file.Name != output && c.String(file.Name) != "" {
			named = append(named, c.String(file.Name), filepath.Join(c.String(file.Name), results.ManifestName))
		}
	}
	if i := slices.IndexFunc(named, func(other string) bool { return atomicfile.SameTarget(path, other) }); i >= 0 {
		return usagef("--%s %s would overwrite %s; name another file", output, path, named[i])
	}
	return nil
}

// namedFiles lists the files of flags that take NAME=FILE.
func namedFiles(c *cli.Context, flags ...string) (paths []string) {
	for _, flag := range flags {
		for _, text := range c.StringSlice(flag) {
			_, path, _ := strings.Cut(text, "=")
			paths = append(paths, text, path)
		}
	}
	return paths
}
