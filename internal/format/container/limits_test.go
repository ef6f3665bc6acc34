package container

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/capture/capture/internal/base/headroom"
)

// Writes to a buffer cannot fail.
func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func zipped(data []byte) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	file, _ := w.CreateHeader(&zip.FileHeader{Name: "trace", Method: zip.Store})
	_, _ = file.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func readWhole(stream io.Reader, memory uint64) (data []byte, isCut bool, err error) {
	in, err := Open(stream, Choice{RoleOf: func([]byte) Role { return Readable }})
	if err != nil {
		return nil, false, err
	}
	defer in.Close()
	in.Memory = memory
	return in.ReadAll()
}

func TestThreeContainersAreTheMost(t *testing.T) {
	packed := gzipped(zipped(gzipped([]byte("data"))))
	if data, _, err := readWhole(bytes.NewReader(packed), 0); string(data) != "data" || err != nil {
		t.Errorf("three give %q, %v", data, err)
	}
	_, _, err := readWhole(bytes.NewReader(gzipped(packed)), 0)
	if err == nil || !strings.Contains(err.Error(), "more than 3 times over") {
		t.Errorf("four give %v", err)
	}
}

func TestExpansionIsBoundedByTheBytesStored(t *testing.T) {
	in, err := Open(strings.NewReader("ten bytes."), Choice{})
	if err != nil {
		t.Fatal(err)
	}
	const most = 32<<20 + 200*10
	for _, input := range []*Input{in, in.Inside(nil)} {
		if input.CheckExpansion(most) != nil || !errors.Is(input.CheckExpansion(most+1), ErrExpansion) {
			t.Errorf("the bound is not %d", most)
		}
	}
}

func TestWhatExpandsTooFarIsRefused(t *testing.T) {
	zeros := bytes.Repeat(gzipped(make([]byte, 1<<20)), 48)
	for name, packed := range map[string][]byte{
		"data":       zeros,
		"an archive": append(gzipped([]byte(zipMagic)), zeros...),
	} {
		if _, _, err := readWhole(bytes.NewReader(gzipped(packed)), 0); !errors.Is(err, ErrExpansion) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestAWholeFileMayTakeAThirdOfTheMemory(t *testing.T) {
	for name, data := range map[string][]byte{"plain": make([]byte, 1000), "packed": gzipped(make([]byte, 1000))} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		for memory, fits := range map[uint64]bool{3000: true, 2999: false} {
			file, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			got, _, err := readWhole(file, memory)
			file.Close()
			_, isRefused := errors.AsType[*headroom.TooLargeError](err)
			if isRefused == fits || fits && len(got) != 1000 {
				t.Errorf("%s, in %d bytes: read %d, %v", name, memory, len(got), err)
			}
		}
	}
}

func TestAZstdWindowIsAtMost128MiB(t *testing.T) {
	// A frame's header gives its window as a power of two. One raw block of a byte follows.
	frame := func(power byte) io.Reader {
		return bytes.NewReader(append([]byte(zstdMagic), 0, (power-10)<<3, 1<<3|1, 0, 0, 'x'))
	}
	if data, _, err := readWhole(frame(27), 0); string(data) != "x" || err != nil {
		t.Errorf("128 MiB gives %q, %v", data, err)
	}
	if _, _, err := readWhole(frame(28), 0); err == nil || !strings.Contains(err.Error(), "window") {
		t.Errorf("256 MiB gives %v", err)
	}
}

func TestACutIsNoRefusal(t *testing.T) {
	packed := gzipped([]byte("data"))
	data, isCut, err := readWhole(bytes.NewReader(packed[:len(packed)-4]), 0)
	if string(data) != "data" || !isCut || err != nil {
		t.Errorf("got %q, cut: %t, %v", data, isCut, err)
	}
}
