package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/record/results"
	"github.com/capture/capture/presets"
)

// guardOutputs refuses, before any work, the files of these flags if one cannot be written or would
// destroy something. Every file that a command writes beside a capture's own trace goes through it.
func guardOutputs(c *cli.Context, flags ...string) error {
	for _, flag := range flags {
		path := c.String(flag)
		if path == "" {
			continue
		}
		var replaceable []inputKind
		if c.Command.Name == "profile" { // pprof's files end in .pb too
			replaceable = append(replaceable, namedAsTrace)
		}
		if err := guardOutput(c, flag, path, replaceable...); err != nil {
			return err
		}
		if err := atomicfile.Check(path); err != nil {
			return usagef("--%s: %w", flag, err)
		}
	}
	return nil
}

// guardOutput refuses a path that the command line also names for another use, or that holds an input
// of any kind but the replaceable ones.
func guardOutput(c *cli.Context, flag, path string, replaceable ...inputKind) error {
	isTarget := func(other string) bool { return other != "" && atomicfile.SameTarget(path, other) }
	refuse := func(what string) error {
		return usagef("--%s %s would overwrite %s; name another file", flag, path, what)
	}
	named := namedFiles(c, flag)
	if i := slices.IndexFunc(named, isTarget); i >= 0 {
		return refuse(named[i])
	}
	kind := inputAt(path)
	if slices.ContainsFunc(userPresets(c), func(p presets.Preset) bool { return isTarget(p.File) }) {
		kind = presetInput
	}
	if kind != noInput && !slices.Contains(replaceable, kind) {
		return refuse(string(kind))
	}
	return nil
}

// namedFiles lists the files on the command line, other than that of one output flag.
func namedFiles(c *cli.Context, output string) (paths []string) {
	for i, arg := range c.Args().Slice() {
		if i > 0 && c.Command.Name == "record" { // a wrapped command's arguments may well mention the output
			break
		}
		file, _ := ingest.SplitPath(arg)
		paths = append(paths, file)
	}
	for _, text := range slices.Concat(c.StringSlice("metric"), c.StringSlice("apk")) {
		_, path, _ := strings.Cut(text, "=")
		paths = append(paths, text, path)
	}
	for _, flag := range c.Command.Flags {
		file, ok := flag.(*cli.StringFlag)
		if !ok || !file.TakesFile || file.Name == output {
			continue
		}
		switch path := c.String(file.Name); path {
		case "":
		case "-":
			paths = append(paths, "/dev/stdin")
		default:
			paths = append(paths, path, filepath.Join(path, results.ManifestName))
		}
	}
	return paths
}

// userPresets lists the presets of a command that reads any, if the user has a folder of them.
func userPresets(c *cli.Context) []presets.Preset {
	dir, err := presetDir(c)
	if _, noFlag := findFlag(c.Command, "preset-dir"); noFlag != nil || err != nil || dir == "" || !isFolderPath(dir) {
		return nil
	}
	list, _ := presets.List(dir) // a job that needs a damaged one fails before it writes
	return list
}
