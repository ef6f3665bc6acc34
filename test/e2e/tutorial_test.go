package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/testkit/testenv"
)

// shape takes out what differs between runs: the figures, and the spaces that line them up. An exit code stays.
func shape(line string) string {
	if !strings.HasPrefix(line, "exit code") {
		line = regexp.MustCompile(`\d+(\.\d+)?`).ReplaceAllString(line, "N")
	}
	return strings.Join(strings.Fields(line), " ")
}

func TestTheTutorialPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "sh")
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	dir, env := t.TempDir(), []string{"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH")}
	var printed string
	var unread []string
	checked := 0
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], "--runs") && !testenv.IsExhaustive() {
			break // each run takes two seconds, and the later steps need them all
		}
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				p := spawn(t, dir, env, "sh", "-c", command)
				p.expect(0)
				printed = p.text()
				unread = strings.Split(printed, "\n")
			} else if line != "…\n" {
				at := slices.IndexFunc(unread, func(got string) bool { return shape(got) == shape(line) })
				if at < 0 {
					t.Fatalf("the tutorial shows %q, which is not next in:\n%s", line, printed)
				}
				unread, checked = unread[at+1:], checked+1
			}
		}
	}
	if checked < testenv.Trials(10, 5) {
		t.Errorf("only %d lines were checked", checked)
	}
}
