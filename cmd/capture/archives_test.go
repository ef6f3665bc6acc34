package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"path/filepath"
	"testing"
)

func TestOneOfAnArchivesTracesIsChosenByName(t *testing.T) {
	var zipped, tarred bytes.Buffer
	zipper, tarrer := zip.NewWriter(&zipped), tar.NewWriter(&tarred)
	for name, data := range map[string][]byte{"FS/data/a.pftrace": traceWithSlice(1234), "FS/data/b.pftrace": traceWithSlice(5678), "version.txt": []byte("2.0")} {
		file, _ := zipper.Create(name)
		_ = tarrer.WriteHeader(&tar.Header{Name: name, Size: int64(len(data))})
		_, _ = file.Write(data)
		_, _ = tarrer.Write(data)
	}
	_, _ = zipper.Close(), tarrer.Close()
	for name, data := range map[string][]byte{"bug#1.zip": zipped.Bytes(), "bundle.tar": tarred.Bytes()} {
		path := saveForQuery(t, filepath.Join(t.TempDir(), name), data)
		runCapture(t, "analyze", path).expect(t, exitUsage, "holds 2 traces", "FS/data/a.pftrace", "FS/data/b.pftrace")
		runCapture(t, "analyze", path+"#c.pftrace").expect(t, exitUsage, "no trace named")
		runCapture(t, "query", path+"#b.pftrace", "select dur from slice").expect(t, exitOK, "5678")
		runCapture(t, "profile", path+"#FS/data/a.pftrace", "--source", "slices").expect(t, exitOK, "inflate")
		runCapture(t, "open", path+"#c.pftrace").expect(t, exitUsage, "no trace named")
	}
}
