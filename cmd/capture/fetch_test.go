package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/internal/record/prebuilt"
)

func TestFetchCommand(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	defer mirror.Close()
	own := filepath.Join(t.TempDir(), "my tracebox")
	if err := os.WriteFile(own, []byte("my build"), 0o600); err != nil {
		t.Fatal(err)
	}
	fetch := func(args ...string) seen {
		return runCapture(t, append([]string{"fetch", "--mirror", mirror.URL}, args...)...)
	}

	fetch().expect(t, exitUsage, "say which program")
	fetch("adb").expect(t, exitUsage, "say which program")
	fetch("tracebox", "--platform", "../x").expect(t, exitUsage, "android-arm64")
	fetch("tracebox", "--unpinned").expect(t, exitUsage, "always checked")
	fetch("tracebox", "--mirror", "/srv/perfetto").expect(t, exitUsage, "--from")
	fetch("tracebox").expect(t, exitFault, mirror.URL+"/v57.2/android-arm/tracebox", "not the pinned file")
	fetch("tracebox", "--from", own).expect(t, exitUsage, "--unpinned")
	fetch("tracebox", "--from", own, "--platform", "android-x64").expect(t, exitUsage, "8 bytes instead of", "--unpinned")
	if _, err := prebuilt.Find(prebuilt.Tracebox, "android-x64"); err == nil {
		t.Fatal("a refused file was kept")
	}

	printed := fetch("tracebox", "--from", own, "--platform", "android-x64", "--unpinned").expect(t, exitOK).stdout
	if found, err := prebuilt.Find(prebuilt.Tracebox, "android-x64"); err != nil || found != strings.TrimSpace(printed) {
		t.Errorf("printed %q, but found %q, %v", printed, found, err)
	}
}
