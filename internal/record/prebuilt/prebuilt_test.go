package prebuilt

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const program = "stands in for tracebox"

func testPin() pin {
	return pin{Tracebox, "android-arm64", int64(len(program)), fmt.Sprintf("%x", sha256.Sum256([]byte(program)))}
}

// emptyCache gives the test a cache folder of its own, on any system.
func emptyCache(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
	return dir
}

func mirror(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func TestFetchDownloadsOnceAndMendsADamagedCache(t *testing.T) {
	emptyCache(t)
	var requests atomic.Int32
	options := Options{Mirror: mirror(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path != "/perfetto/v57.2/android-arm64/tracebox" {
			t.Errorf("asked for %s", r.URL.Path)
		}
		fmt.Fprint(w, program)
	}) + "/perfetto/"}
	_, err := Find(Tracebox, "android-arm64")
	wantError(t, err, "capture fetch tracebox")

	for round, want := range []int32{1, 1, 2} {
		path, err := testPin().fetch(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		found, _ := Find(Tracebox, "android-arm64")
		if string(data) != program || found != path || requests.Load() != want {
			t.Fatalf("round %d: content %q, found at %q, %d requests", round, data, found, requests.Load())
		}
		if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode()&0o100 == 0 {
			t.Errorf("mode %v", info.Mode())
		}
		if round == 1 {
			_ = os.WriteFile(path, []byte("damaged"), 0o600)
		}
	}
}

func TestABadDownloadIsNotKept(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"SHA-256":             func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.ToUpper(program)) },
		"5 bytes instead of ": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "login") },
		"404 Not Found":       http.NotFound,
		"more than its": func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				fmt.Fprint(w, program)
			}
		},
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(program)))
			fmt.Fprint(w, program[:4])
		},
		"sent nothing for": func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
	} {
		t.Run(want, func(t *testing.T) {
			cache := emptyCache(t)
			options := Options{Mirror: strings.Replace(mirror(t, handler), "//", "//user:secret@", 1)}
			if strings.Contains(want, "nothing") {
				options.stallTimeout = 50 * time.Millisecond
			}
			_, err := testPin().fetch(t.Context(), options)
			if wantError(t, err, want); strings.Contains(err.Error(), "secret") {
				t.Errorf("the error shows the password: %v", err)
			}
			_ = filepath.WalkDir(cache, func(path string, entry fs.DirEntry, _ error) error {
				if !entry.IsDir() {
					t.Errorf("%s was left", path)
				}
				return nil
			})
		})
	}
}

func TestALocalFileIsCheckedUnlessUnpinned(t *testing.T) {
	emptyCache(t)
	file := filepath.Join(t.TempDir(), "tracebox")
	take := func(content string, unpinned bool) (kept string, err error) {
		_ = os.WriteFile(file, []byte(content), 0o600)
		_, err = testPin().fetch(t.Context(), Options{From: file, Unpinned: unpinned})
		path, _ := Find(Tracebox, "android-arm64")
		data, _ := os.ReadFile(path)
		return string(data), err
	}
	if kept, err := take(program, false); err != nil || kept != program {
		t.Fatalf("the pinned file: kept %q, %v", kept, err)
	}
	kept, err := take("my build", false)
	if _, isInput := errors.AsType[*InputError](err); !isInput || kept != program {
		t.Fatalf("another file: kept %q, %v", kept, err)
	}
	if kept, err := take("my build", true); err != nil || kept != "my build" {
		t.Fatalf("unpinned: kept %q, %v", kept, err)
	}
}

func TestFindLooksOnPathOnlyForTraceProcessor(t *testing.T) {
	emptyCache(t)
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	_, err := Find(TraceProcessor, HostPlatform())
	wantError(t, err, "capture fetch trace_processor")
	for _, name := range []string{"trace_processor", "trace_processor.exe", "tracebox"} {
		_ = os.WriteFile(filepath.Join(dir, name), []byte(program), 0o700)
	}
	if path, err := Find(TraceProcessor, HostPlatform()); err != nil || filepath.Dir(path) != dir {
		t.Errorf("found %q, %v", path, err)
	}
	_, err = Find(Tracebox, "android-x64") // the host's own would not run on a phone
	wantError(t, err, "capture fetch tracebox")
}

func TestEveryABIHasAPin(t *testing.T) {
	for _, abi := range []string{"armeabi-v7a", "arm64-v8a", "x86", "x86_64"} {
		platform, _ := AndroidPlatform(abi)
		if p, err := findPin(Tracebox, platform); err != nil || len(p.sha256) != 64 {
			t.Errorf("%s: %+v, %v", abi, p, err)
		}
	}
	_, err := AndroidPlatform("riscv64")
	wantError(t, err, "riscv64")
	if p, _ := findPin(TraceProcessor, "windows-amd64"); p.location() != "v57.2/windows-amd64/trace_processor_shell.exe" {
		t.Errorf("location %s", p.location())
	}
}
