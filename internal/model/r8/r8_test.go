package r8

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `# compiler: R8
# {"id":"com.android.tools.r8.mapping","version":"2.2"}
com.example.Cache -> a.a:
# {"id":"sourceFile","fileName":"Cache.kt"}
    java.util.Map entries -> a
    1:3:com.example.Image get(java.lang.String):20:22 -> a
    4:5:void com.example.Disk.sync(int):70:71 -> a
    4:5:com.example.Image get(java.lang.String):23 -> a
    6:9:void put(java.lang.String,com.example.Image[]):30:33 -> a
    10:10:void trim(int,boolean):40:40 -> a
      # {"id":"com.android.tools.r8.residualsignature","signature":"(J[La/b;)V"}
    11:12:void trim(int,boolean):44:45 -> a
    0:65535:void clear():50:50 -> b
    void close() -> c
com.example.Image -> a.b:
com.example.Disk -> R8$$REMOVED$$CLASS$$0:
# {"id":"sourceFile","fileName":"Disk.java"}
com.example.Feed$$ExternalSyntheticLambda0 -> c:
# {"id":"sourceFile","fileName":"R8$$SyntheticClass"}
# {"id":"com.android.tools.r8.synthesized"}
    1:1:void run():0:0 -> run
      # {"id":"com.android.tools.r8.synthesized"}
    2:4:void com.example.Feed.lambda$load$0():12:14 -> run
    2:4:void run():0 -> run
com.example.Old -> a.d:
    7:7:void first() -> a
    7:7:void second(int) -> a
`

func readSample(t testing.TB, text string) *Mapping {
	t.Helper()
	m, err := Read("mapping.txt", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMethod(t *testing.T) {
	m := readSample(t, sample)
	for name, want := range map[string]string{
		"a.a.b":                               "com.example.Cache.clear",
		"a.a.b [DEDUPED]":                     "com.example.Cache.clear [DEDUPED]",
		"a.a.a":                               "com.example.Cache.get | com.example.Cache.put | com.example.Cache.trim",
		"a.b a.a.a(java.lang.String)":         "com.example.Image com.example.Cache.get(java.lang.String)",
		"void a.a.a(java.lang.String, a.b[])": "void com.example.Cache.put(java.lang.String, com.example.Image[])",
		"void a.a.a(long, a.b[])":             "void com.example.Cache.trim(int, boolean)",
		"a.b a.a.kept(a.b)":                   "com.example.Image com.example.Cache.kept(com.example.Image)",
		"c.run":                               "com.example.Feed.lambda$load$0",
		"a.d.a":                               "com.example.Old.first | com.example.Old.second",
		"android.os.Looper.loop":              "android.os.Looper.loop",
		"art::Thread::Run(void*)":             "art::Thread::Run(void*)",
		"":                                    "",
	} {
		if got := m.Method(name); got != want {
			t.Errorf("Method(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestOverload(t *testing.T) {
	m := readSample(t, sample)
	for _, c := range [][3]string{
		{"a.a.a", "(Ljava/lang/String;)La/b;", "com.example.Cache.get"},
		{"a.a.a", "(Ljava/lang/String;[La/b;)V", "com.example.Cache.put"},
		{"a.a.a", "(J[La/b;)V", "com.example.Cache.trim"},
		{"a.d.a", "()V", "com.example.Old.first"},
		{"a.d.a", "", "com.example.Old.first | com.example.Old.second"},
		{"a.d.a", "(F)V", "com.example.Old.first | com.example.Old.second"},
		{"a.a.kept", "()V", "com.example.Cache.kept"},
		{"x.Y.z", "()V", "x.Y.z"},
	} {
		if got := m.Overload(c[0], c[1]); got != c[2] {
			t.Errorf("Overload(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestSite(t *testing.T) {
	m := readSample(t, sample)
	for _, c := range [][4]string{
		{"a.a.a", "SourceFile:2", "com.example.Cache.get", "Cache.kt:21"},
		{"a.b a.a.a(java.lang.String)", "SourceFile:5", "void com.example.Disk.sync(int)", "Disk.java:71"},
		{"void a.a.a(long, a.b[])", "SourceFile:12", "void com.example.Cache.trim(int, boolean)", "Cache.kt:45"},
		{"void a.a.b()", "r8-map-id-1f:913", "void com.example.Cache.clear()", "Cache.kt:50"},
		{"void a.a.c()", "SourceFile:61", "void com.example.Cache.close()", "Cache.kt:61"},
		{"a.b a.a.a(java.lang.String)", "unavailable:-1", "com.example.Image com.example.Cache.get(java.lang.String)", "Cache.kt"},
		{"a.b a.a.a(java.lang.String)", "SourceFile:99", "com.example.Image com.example.Cache.get(java.lang.String)", "Cache.kt"},
		{"void c.run()", "SourceFile:3", "void com.example.Feed.lambda$load$0()", "Feed:13"},
		{"void a.d.a(int)", "Old.java:7", "void com.example.Old.second(int)", "Old.java:7"},
		{"void x.Y.z()", "Y.java:3", "void x.Y.z()", "Y.java:3"},
	} {
		if method, source := m.Site(c[0], c[1]); method != c[2] || source != c[3] {
			t.Errorf("Site(%q, %q) = %q, %q, want %q, %q", c[0], c[1], method, source, c[2], c[3])
		}
	}
}

func TestSliceName(t *testing.T) {
	m := readSample(t, sample)
	for name, want := range map[string]string{
		"La/b;":           "Lcom/example/Image;",
		"VerifyClass a.b": "VerifyClass com.example.Image",
		"JIT compiling void a.a.b() (kind=Baseline)": "JIT compiling void com.example.Cache.clear() (kind=Baseline)",
		"android.os.Handler: c":                      "android.os.Handler: com.example.Feed$$ExternalSyntheticLambda0",
		"load:a.b":                                   "load:com.example.Image",
		"bind [a.b] to a.a (2)":                      "bind [com.example.Image] to com.example.Cache (2)",
		"a.a.b took c":                               "com.example.Cache.clear took c",
		"a.a#b":                                      "com.example.Cache.clear",
		"a.b#decode":                                 "com.example.Image#decode",
		"a.b.decode":                                 "com.example.Image.decode",
		"a.d.a":                                      "com.example.Old.first | com.example.Old.second",
		"post a.b$$Lambda$3":                         "post com.example.Image$$Lambda$3",
		"run c@1f2e3d4":                              "run com.example.Feed$$ExternalSyntheticLambda0@1f2e3d4",
		"Compiling a.b":                              "Compiling com.example.Image",
		"db.query: c":                                "db.query: c",
		"data.b a.bc x.a.b /tmp/a.b a.b.":            "data.b a.bc x.a.b /tmp/a.b a.b.",
		"launching: c":                               "launching: c",
		"c":                                          "c",
		"monitor contention with owner io (7) at void a.a.b()(SourceFile:1) waiters=0 blocking from void a.a.c()(SourceFile:9)": "monitor contention with owner io (7) at void com.example.Cache.clear()(Cache.kt:50) waiters=0 blocking from void com.example.Cache.close()(Cache.kt:9)",
	} {
		if got := m.SliceName(name); got != want {
			t.Errorf("SliceName(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestNilMappingChangesNothing(t *testing.T) {
	var m *Mapping
	method, source := m.Site("void a.a.b()", "SourceFile:1")
	if got := m.Class("a.a") + m.Method("a.a.b") + m.SliceName("La/b;") + method + source; got != "a.aa.a.bLa/b;void a.a.b()SourceFile:1" {
		t.Error(got)
	}
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"CRLF":        strings.ReplaceAll(sample, "\n", "\r\n"),
		"BOM":         "\ufeff" + sample,
		"UTF-16":      utf16,
		"no indent":   strings.ReplaceAll(sample, "\n    ", "\n"),
		"tabs":        strings.ReplaceAll(sample, "\n    ", " \n\t"),
		"blank lines": strings.TrimSpace(strings.ReplaceAll(sample, "\n", "\n\n")),
	} {
		if method, source := readSample(t, text).Site("a.a.a", "SourceFile:5"); method != "com.example.Disk.sync" || source != "Disk.java:71" {
			t.Errorf("%s: got %s at %s", name, method, source)
		}
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "lists no class",
		"com.example.Cache\n":                "line 1",
		"-keep class com.example.**\n":       "line 1",
		"a -> b:\n    1:3:void get(java":     "line 2",
		"PK\x03\x04\x00":                     "compressed",
		"a\x00 \x00":                         "UTF-16",
		"# R8\ra -> b:\r    void c() -> d\r": "CR alone",
	} {
		if _, err := Read("m.txt", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want one with %q", text, err, want)
		}
	}
}

func TestLoadRefusesOversizeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mapping.txt")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "1 GiB") {
		t.Errorf("error %v does not name the limit", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample, "void a.a.a(long, a.b[])", "SourceFile:5")
	f.Fuzz(func(t *testing.T, text, method, source string) {
		m, err := Read("mapping.txt", strings.NewReader(text))
		if err != nil {
			return
		}
		m.Site(method, source)
		if m.SliceName("JIT compiling "+method) == "" {
			t.Error("a name was lost")
		}
	})
}
