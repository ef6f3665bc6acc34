package cli

import (
	"slices"
	"strings"

	"github.com/capture/capture/internal/base/text/grid"
	"github.com/capture/capture/internal/base/text/prose"
)

func helpList(title string, rows [][]string) string {
	return "\n" + title + ":\n" + grid.Fit(rows).Lines("  ", rows)
}

func (p *Program) help() string {
	var commands, flags [][]string
	for _, c := range p.Commands {
		commands = append(commands, []string{c.Name, c.Summary})
	}
	for _, f := range p.Commands[0].Flags {
		if f.summary != "" {
			flags = append(flags, []string{f.spelling(), f.summary})
		}
	}
	return p.Overview + helpList("Commands", commands) + helpList("The main recording flags", flags) + p.Epilogue
}

func (c *Command) help() string {
	text := prose.Capital(c.Summary) + ".\n\nUsage:\n"
	text += "  capture " + c.Name + " [flags]" + prose.After(" ", c.Arguments) + "\n"
	if c.Description != "" {
		text += "\n" + c.Description + "\n"
	}
	var headings []string
	rows := map[string][][]string{}
	for _, f := range c.Flags {
		if !f.IsHidden() && !slices.Contains(headings, f.heading) {
			headings = append(headings, f.heading)
		}
		meaning := f.meaning()
		if f.shownDefault != "" {
			meaning += " (default: " + f.shownDefault + ")"
		}
		rows[f.heading] = append(rows[f.heading], []string{f.spelling(), meaning})
	}
	for _, heading := range headings {
		text += helpList(heading, rows[heading])
	}
	return text
}

func (f *Flag) meaning() string { return strings.ReplaceAll(f.usage, "`", "") }

// spelling gives the flag as in "-o, --output PATH".
func (f *Flag) spelling() string {
	text := "    --" + f.names[0]
	if len(f.names) > 1 && len(f.names[1]) == 1 {
		text = "-" + f.names[1] + ", --" + f.names[0]
	}
	if parts := strings.Split(f.usage, "`"); len(parts) > 2 {
		text += " " + parts[1]
	}
	return text
}
