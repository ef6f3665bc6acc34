package main

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/base/cli"
	"github.com/capture/capture/internal/base/console"
	"github.com/capture/capture/internal/diagnose/metric"
	"github.com/capture/capture/internal/diagnose/topics"
	"github.com/capture/capture/internal/testkit/testenv"
)

var update = flag.Bool("update", false, "rewrite the manual's references from their declarations")

// A page has each reference between two comments, and its own words around them.
func TestTheReferencesAreCurrent(t *testing.T) {
	for _, reference := range []struct{ page, name, text string }{
		{"flags.md", "flags", flagTables(t)},
		{"metrics.md", "metrics", metricTable()},
		{"findings.md", "findings", findingTable()},
		{"troubleshooting.md", "exit-codes", constantTable(t, "Code", "internal/base/exit/exit.go")},
		{"troubleshooting.md", "problems", constantTable(t, "Id", "internal/diagnose/problem/problem.go")},
	} {
		path := filepath.Join(testenv.Root(t), "docs", reference.page)
		opening, closing := "<!--generated:"+reference.name+"-->\n", "<!--end-->\n"
		before, rest, _ := strings.Cut(readSource(t, "docs/"+reference.page), opening)
		was, after, found := strings.Cut(rest, closing)
		switch text := "\n" + reference.text + "\n"; {
		case !found:
			t.Errorf("docs/%s has no place for the %s", reference.page, reference.name)
		case was == text:
		case !*update:
			t.Errorf("the %s in docs/%s are stale; run: go test ./cmd/capture -run References -update", reference.name, reference.page)
		default:
			if err := os.WriteFile(path, []byte(before+opening+text+closing+after), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func readSource(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// groups lists values under keys, both in the order in which they came.
type groups struct {
	keys   []string
	values map[string][]string
}

func (g *groups) add(key, value string) {
	if g.values == nil {
		g.values = map[string][]string{}
	}
	if g.values[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.values[key] = append(g.values[key], value)
}

func tableHead(columns ...string) string {
	return "| " + strings.Join(columns, " | ") + " |\n|" + strings.Repeat("---|", len(columns)) + "\n"
}

// tableRow takes the meaning as plain text, apart from its backquotes.
func tableRow(meaning string, names ...string) string {
	cells := []string{"`" + strings.Join(names, "`, `") + "`", strings.ReplaceAll(meaning, "*", `\*`)}
	return "| " + strings.ReplaceAll(cells[0], "|", `\|`) + " | " + strings.ReplaceAll(cells[1], "|", `\|`) + " |\n"
}

// flagTables has each line of the commands' help once. One that record has stands under its heading
// there, and any other under its commands.
func flagTables(t *testing.T) string {
	var commandsOf, rowsOf, sharedBy groups
	headingOf := map[string]string{}
	flagLine := regexp.MustCompile(`^  ((?:-\w, |    )--\S+(?: \S+)?)  +(.+)\n`)
	for _, command := range newProgram(&console.Console{}).Commands {
		shown := slices.DeleteFunc(command.Flags, (*cli.Flag).IsHidden)
		heading, count := "", 0
		for line := range strings.Lines(runCapture(t, command.Name, "--help").stdout) {
			match := flagLine.FindStringSubmatch(line)
			if match == nil {
				heading = strings.TrimSuffix(line, ":\n")
				continue
			}
			row := tableRow(match[2], strings.TrimSpace(match[1]))
			commandsOf.add(row, command.Name)
			if count++; command.Name == "record" {
				headingOf[row] = heading
			} else if headingOf[row] != "" {
				sharedBy.add(headingOf[row], command.Name)
			}
		}
		if count != len(shown) {
			t.Errorf("%s has %d flags, but %d were read from its help", command.Name, len(shown), count)
		}
	}
	for _, row := range commandsOf.keys {
		rowsOf.add(cmp.Or(headingOf[row], "`"+strings.Join(commandsOf.values[row], "`, `")+"`"), row)
	}
	var tables []string
	for _, heading := range rowsOf.keys {
		text := "## " + heading + "\n\n"
		if others := slices.Compact(sharedBy.values[heading]); len(others) > 0 {
			text += "Some also work with `" + strings.Join(others, "`, `") + "`.\n\n"
		}
		tables = append(tables, text+tableHead("Flag", "Meaning")+strings.Join(rowsOf.values[heading], ""))
	}
	return strings.Join(tables, "\n")
}

// metricTable gives the metrics of a topic that have one meaning a row together.
func metricTable() string {
	text := tableHead("Metric", "Meaning")
	notes := map[metric.Direction]string{metric.HigherIsBetter: " (higher is better)", metric.Neutral: " (neutral)"}
	for _, topic := range topics.All() {
		var namesOf groups
		for _, m := range topic.Metrics {
			namesOf.add(m.Meaning+notes[m.Direction], m.Name)
		}
		for _, meaning := range namesOf.keys {
			text += tableRow(meaning, namesOf.values[meaning]...)
		}
	}
	return text
}

func findingTable() string {
	text := tableHead("Id", "Reported for")
	for _, topic := range topics.All() {
		for _, id := range slices.Sorted(maps.Keys(topic.Findings)) {
			text += tableRow(topic.Findings[id], string(id))
		}
	}
	return text
}

// constantTable has the value of each constant in a file, with the comment on its line.
func constantTable(t *testing.T, column, name string) string {
	file, err := parser.ParseFile(token.NewFileSet(), name, readSource(t, name), parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	text := tableHead(column, "Meaning")
	for _, declaration := range file.Decls {
		if block, ok := declaration.(*ast.GenDecl); ok && block.Tok == token.CONST {
			for _, spec := range block.Specs {
				constant := spec.(*ast.ValueSpec)
				if constant.Comment == nil {
					t.Errorf("%s: %s has no comment for the manual", name, constant.Names[0])
				}
				text += tableRow(strings.TrimSpace(constant.Comment.Text()), strings.Trim(constant.Values[0].(*ast.BasicLit).Value, `"`))
			}
		}
	}
	return text
}

// matchesIn lists what the last group of a pattern matches in the source of a package.
func matchesIn(t *testing.T, folder, pattern string) (matches []string) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), folder, "*.go"))
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(readSource(t, folder+"/"+filepath.Base(path)), -1) {
				matches = append(matches, match[len(match)-1])
			}
		}
	}
	if len(paths) == 0 {
		t.Fatalf("there is no package %s", folder)
	}
	return matches
}

func TestEveryProblemIsDeclared(t *testing.T) {
	for _, id := range matchesIn(t, "internal/diagnose/judge", `(?:\((?:fatal|lost|missing),|(?:tolerate|addScattered|endsEarly)\()\s*"(\w+)"`) {
		t.Errorf("declare %s in package problem, from which the manual lists them", id)
	}
}

func TestTheManualListsEveryErrorID(t *testing.T) {
	const declared = `(?:ErrorID = |\{[\w.]*[eE]rr\w+, |Error\{ID: )"(\w+)"`
	ids := slices.Concat(matchesIn(t, "internal/record/farm", declared), matchesIn(t, "internal/record/results", declared))
	page := readSource(t, "docs/troubleshooting.md")
	for _, id := range ids {
		if !strings.Contains(page, fmt.Sprintf("`%s`", id)) {
			t.Errorf("docs/troubleshooting.md lacks the error %s", id)
		}
	}
	if len(ids) < 30 {
		t.Errorf("only %d ids were found", len(ids))
	}
}
