package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/sim/simulator"
	"github.com/capture/capture/internal/testkit/simtest"
	"github.com/capture/capture/internal/testkit/testenv"
)

func TestTheGuidesPrintWhatTheyShow(t *testing.T) {
	t.Parallel()
	for _, name := range strings.Fields("README.md docs/slow-start.md docs/jank.md docs/anr.md docs/leak.md docs/battery.md docs/ci.md") {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			playPage(t, name, t.TempDir())
		})
	}
}

func TestTheSkillPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{"before.apk": "slow-start=180ms", "after.apk": "slow-start=0s"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	const name = "skills/capture/SKILL.md"
	playPage(t, name, dir, "ADB_SERVER_SOCKET=tcp:"+simtest.Start(t, simulator.DeviceSpec{}).Addr(), "CAPTURE_COOLDOWN=0s")
	// An agent finds a skill by these, and its name must be its folder's.
	if !regexp.MustCompile(`^---\nname: capture\ndescription: [^\n:]{1,1000}\n([a-z]+: [^\n:]+\n)*---\n`).MatchString(readPage(t, name)) {
		t.Error("the skill's front matter is not valid")
	}
}

func TestTheGoGuidesProgramRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	source := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(readPage(t, "docs/go.md"))[1]
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(dir, filepath.Base(binary))
	spawn(t, testenv.Root(t), nil, "go", "build", "-ldflags=-s -w", "-o", program, filepath.Join(dir, "main.go")).expect(0)
	lab := simtest.Start(t, simulator.DeviceSpec{})
	spawn(t, dir, []string{"ADB_SERVER_SOCKET=tcp:" + lab.Addr()}, program).expect(0, "verdict: good", "slow_frame A frame at")
}

func readPage(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// playPage runs the commands after "$ " in a page's console blocks, and checks what they print. A block that
// reads a public file must show it exactly. Any other is from the simulator, whose figures vary.
func playPage(t *testing.T, name, dir string, env ...string) {
	testenv.Program(t, "sh")
	page := readPage(t, name)
	env = append(env, "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	blocks := regexp.MustCompile("(?s)```console\n\\$ (.*?)\n```").FindAllStringSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Error("the page shows no output")
	}
	for i, block := range blocks {
		t.Run(fmt.Sprint(i+1), func(t *testing.T) {
			if strings.Contains(block[1], "--runs 10") {
				testenv.SkipUnlessExhaustive(t, "each run takes two seconds")
			}
			isExact := linkPublicFiles(t, page, block[1], dir)
			for step := range strings.SplitSeq(block[1], "\n$ ") {
				lines := strings.Split(step, "\n")
				printed := spawn(t, dir, env, "sh", "-c", lines[0]).expect(0)
				if line, ok := firstUnprinted(lines[1:], strings.Split(printed, "\n"), isExact); ok {
					t.Fatalf("%s shows %q, which is not next in:\n%s", name, line, printed)
				}
			}
		})
	}
}

// firstUnprinted finds a shown line that was not printed in its turn. "…" stands for any lines.
func firstUnprinted(shown, printed []string, isExact bool) (string, bool) {
	maySkip := false
	for _, line := range shown {
		if line == "…" {
			maySkip = true
			continue
		}
		at := slices.IndexFunc(printed, func(got string) bool { return got == line || !isExact && shape(got) == shape(line) })
		if at < 0 || at > 0 && isExact && !maySkip {
			return line, true
		}
		printed, maySkip = printed[at+1:], false
	}
	return "", false
}

// shape takes out what differs between runs: the figures, and the spaces that line them up. An exit code stays.
func shape(line string) string {
	if !strings.HasPrefix(line, "exit code") {
		line = regexp.MustCompile(`\d+(\.\d+)?`).ReplaceAllString(line, "N")
	}
	return strings.Join(strings.Fields(line), " ")
}

// linkPublicFiles puts into dir the files that a block names, and that the page offers as [`NAME`](ADDRESS).
// Each must have that address in SOURCES.tsv, and the page must credit its repository and licence.
func linkPublicFiles(t *testing.T, page, block, dir string) (hasAny bool) {
	for _, link := range regexp.MustCompile("\\[`([\\w.]+)`\\]\\((https://github.com/[^)]+)\\)").FindAllStringSubmatch(page, -1) {
		name, address := link[1], link[2]
		if !strings.Contains(block, " "+name) {
			continue
		}
		source := sourceAt(t, address)
		if credit := fmt.Sprintf("(%s, %s)", source.repository, source.licence); !strings.Contains(page, credit) {
			t.Errorf("%s lacks its credit, %s", name, credit)
		}
		if err := os.Symlink(testenv.Shared(t, source.file), filepath.Join(dir, name)); err != nil && !os.IsExist(err) {
			t.Fatal(err)
		}
		hasAny = true
	}
	return hasAny
}

type publicFile struct{ file, repository, licence string }

func sourceAt(t *testing.T, address string) publicFile {
	sources, err := os.ReadFile(testenv.Shared(t, "SOURCES.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(sources)) {
		if f := strings.Split(row, "\t"); len(f) > 4 && address == fmt.Sprintf("https://github.com/%s/blob/%s/%s", f[1], f[3], f[2]) {
			return publicFile{file: f[0], repository: f[1], licence: strings.Fields(f[4])[0]}
		}
	}
	t.Fatalf("SOURCES.tsv has no file from %s", address)
	return publicFile{}
}
