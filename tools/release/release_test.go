package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/testkit/testenv"
)

func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, output)
	}
	return string(output)
}

func TestArchivesHoldTheirMembers(t *testing.T) {
	members, date := []member{{"capture", 0o755, []byte("program")}, {"docs/sql.md", 0o644, []byte("page")}}, time.Unix(earliestZipDate, 0).UTC()
	zipped, err := packZip("capture_v1", members, date)
	if err != nil {
		t.Fatal(err)
	}
	fromZip, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	if err != nil {
		t.Fatal(err)
	}
	tarred, err := packTarGz("capture_v1", members, date)
	dir := t.TempDir()
	if err != nil || os.WriteFile(filepath.Join(dir, "a.tar.gz"), tarred, 0o600) != nil {
		t.Fatal("cannot write the archive: ", err)
	}
	run(t, dir, testenv.Program(t, "tar"), "xzf", "a.tar.gz")
	for _, unpacked := range []fs.FS{fromZip, os.DirFS(dir)} {
		for _, m := range members {
			data, err := fs.ReadFile(unpacked, "capture_v1/"+m.name)
			info, _ := fs.Stat(unpacked, "capture_v1/"+m.name)
			if err != nil || !bytes.Equal(data, m.data) || runtime.GOOS != "windows" && info.Mode()&0o100 != m.mode&0o100 {
				t.Errorf("%s in %T: %q, %v", m.name, unpacked, data, err)
			}
		}
	}
}

func TestAVersionCannotAddLinkerFlagsOrFolders(t *testing.T) {
	for _, version := range []string{"", "v1 -X a=b", "../v1"} {
		if err := (release{version: version}).build(); err == nil || !strings.Contains(err.Error(), "is no version") {
			t.Errorf("%q: %v", version, err)
		}
	}
}

func TestTheMainJobRunsFromACloneAndFromAnArchive(t *testing.T) {
	testenv.SkipUnlessExhaustive(t, "it builds the program twice")
	dir := t.TempDir()
	clone, dist := filepath.Join(dir, "clone"), filepath.Join(dir, "dist")
	run(t, dir, "git", "clone", "-q", "--depth=1", "file://"+testenv.Root(t), clone)
	run(t, clone, "go", "run", "./tools/release", "-version", "v9.8.7", "-o", dist, "-only", runtime.GOOS+"/"+runtime.GOARCH)
	run(t, dist, "sha256sum", "--check", "SHA256SUMS")
	name := "capture_v9.8.7_" + runtime.GOOS + "_" + runtime.GOARCH
	run(t, dist, "tar", "xzf", name+".tar.gz")
	program := filepath.Join(dist, name, "capture")
	if version := run(t, dist, program, "--version"); !strings.Contains(version, "v9.8.7") {
		t.Errorf("--version prints %q", version)
	}
	for where, start := range map[string][]string{dist: {program}, clone: {"go", "run", "./cmd/capture"}} {
		if report := run(t, where, append(start, "--demo", "--app", "com.example", "--time", "2s", "-o", "trace.pb")...); !strings.Contains(report, "ImageCache") {
			t.Errorf("in %s, the report does not explain the slow frame:\n%s", where, report)
		}
	}
}
