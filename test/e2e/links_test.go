package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capture/capture/internal/testkit/testenv"
)

// Links are checked in the pages, and wherever a message, a comment or a script names a page of docs.
func TestEveryLinkResolves(t *testing.T) {
	t.Parallel()
	tree, linked := os.DirFS(testenv.Root(t)), map[string]bool{}
	check := func(from, file, anchor string) {
		linked[file] = linked[file] || file != from
		if _, err := fs.Stat(tree, file); err != nil {
			t.Errorf("%s links to %s, which is not there", from, file)
		} else if anchor != "" && !slices.Contains(anchorsOf(readPage(t, file)), anchor) {
			t.Errorf("%s links to %s#%s, which is no heading", from, file, anchor)
		}
	}
	link, mention := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?:^|[^\w/])(docs/[\w-]+\.md)(?:#([\w-]+))?`)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata", "dist"}, entry.Name()):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			for _, match := range link.FindAllStringSubmatch(proseOf(readPage(t, name)), -1) {
				if match[1] == "" {
					check(name, name, match[2])
				} else {
					check(name, path.Join(path.Dir(name), match[1]), match[2])
				}
			}
		case slices.Contains([]string{".go", ".sh", ".sql", ".yml", ".html", ".js"}, path.Ext(name)), name == ".ci/run":
			for _, match := range mention.FindAllStringSubmatch(readPage(t, name), -1) {
				check(name, match[1], match[2])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	pages, _ := fs.Glob(tree, "docs/*.md")
	for _, page := range pages {
		if !linked[page] {
			t.Errorf("nothing links to %s", page)
		}
	}
}

func proseOf(page string) string {
	return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(page, "")
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(proseOf(page), -1) {
		words := regexp.MustCompile(`[^\pL\d _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
