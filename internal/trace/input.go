package trace

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Limits on input. Real traces compress 3 to 10 times, and Perfetto writes no larger packet.
const (
	maxPacketBytes    = 256 << 20
	maxExpansion      = 200
	freeExpansion     = 32 << 20 // allowed however small the file
	maxContainers     = 3        // one inside another
	maxUnseekableZip  = 1 << 30
	maxZstdWindow     = 128 << 20
	maxEvents         = 1 << 30
	sniffBytes        = 1024
	maxNamesInMessage = 5
)

var errExpansion = fmt.Errorf("it expands to more than %d times its size, which no real trace does; "+
	"if you trust it, decompress it first", maxExpansion)

// input is the stream of packets inside a file's containers.
type input struct {
	io.Reader
	// stored counts the bytes taken from the file itself.
	stored  atomic.Int64
	closers []func()
}

func (in *input) close() {
	for _, closer := range in.closers {
		closer()
	}
}

// checkExpansion refuses a file that has given more data than its size can honestly hold.
func (in *input) checkExpansion(expanded int64) error {
	if expanded > freeExpansion+maxExpansion*in.stored.Load() {
		return errExpansion
	}
	return nil
}

// storageError is a failure to read the file, as opposed to something wrong with its bytes.
type storageError struct{ error }

func (e storageError) Unwrap() error { return e.error }

// storage reads the file itself.
type storage struct {
	file  io.Reader
	count *atomic.Int64
}

func (s storage) Read(p []byte) (int, error) { return s.note(s.file.Read(p)) }

func (s storage) ReadAt(p []byte, offset int64) (int, error) {
	return s.note(s.file.(io.ReaderAt).ReadAt(p, offset))
}

func (s storage) note(n int, err error) (int, error) {
	s.count.Add(int64(n))
	if err != nil && !errors.Is(err, io.EOF) {
		err = storageError{err}
	}
	return n, err
}

// openInput unwraps the stream until it finds packets.
func openInput(stream io.Reader) (*input, error) {
	in := &input{}
	in.Reader = storage{stream, &in.stored}
	for depth := 0; ; depth++ {
		buffered := bufio.NewReaderSize(in.Reader, 32<<10)
		head, err := buffered.Peek(sniffBytes)
		in.Reader = buffered
		switch {
		case len(head) == 0 && !errors.Is(err, io.EOF):
			err = fmt.Errorf("cannot read it: %w", err)
		case !isContainer(head):
			if err = checkIsTrace(head); err == nil {
				return in, nil
			}
		case depth == maxContainers:
			err = fmt.Errorf("it is compressed more than %d times over; unpack it first", maxContainers)
		default:
			err = in.unwrap(head, stream, depth)
		}
		if err != nil {
			in.close()
			return nil, err
		}
	}
}

const (
	gzipMagic      = "\x1f\x8b"
	zstdMagic      = "\x28\xb5\x2f\xfd"
	zstdSkipMagic  = "\x50\x2a\x4d\x18" // pzstd starts with a skippable frame
	zipMagic       = "PK\x03\x04"
	emptyZipMagic  = "PK\x05\x06"
	firstPacketTag = 1<<3 | bytesType
)

func hasPrefix(b []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

func isContainer(head []byte) bool {
	return hasPrefix(head, gzipMagic, zstdMagic, zstdSkipMagic, zipMagic, emptyZipMagic)
}

func (in *input) unwrap(head []byte, stream io.Reader, depth int) error {
	switch {
	case hasPrefix(head, gzipMagic):
		inner, err := gzip.NewReader(in.Reader)
		if err != nil {
			return fmt.Errorf("it is a damaged gzip file: %w", err)
		}
		in.Reader = inner
	case hasPrefix(head, zstdMagic, zstdSkipMagic):
		inner, err := newZstdReader(in.Reader)
		if err != nil {
			return err
		}
		in.Reader, in.closers = inner, append(in.closers, inner.Close)
	default:
		archive, err := in.openZip(stream, depth)
		if err != nil {
			return fmt.Errorf("it is a damaged or incomplete zip file: %w", err)
		}
		return in.enterZip(archive)
	}
	return nil
}

func newZstdReader(r io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
}

// openZip reads a zip's index, which is at its end: in place for a file, from memory otherwise.
func (in *input) openZip(stream io.Reader, depth int) (*zip.Reader, error) {
	if file, ok := stream.(*os.File); ok && depth == 0 {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return zip.NewReader(storage{file, &in.stored}, info.Size())
		}
	}
	var whole bytes.Buffer
	for {
		if _, err := io.CopyN(&whole, in.Reader, 1<<20); errors.Is(err, io.EOF) {
			return zip.NewReader(bytes.NewReader(whole.Bytes()), int64(whole.Len()))
		} else if err != nil {
			return nil, err
		}
		if whole.Len() > maxUnseekableZip {
			return nil, errors.New("a zip over 1 GiB must be a plain file")
		}
		if err := in.checkExpansion(int64(whole.Len())); err != nil {
			return nil, err
		}
	}
}

func (in *input) enterZip(archive *zip.Reader) error {
	var traces []*zip.File
	var names []string
	for _, entry := range archive.File {
		if entry.Flags&1 != 0 {
			return errors.New("the zip file has a password; unpack it first")
		}
		// macOS adds a "._" file beside each one that it packs.
		if !strings.HasPrefix(path.Base(entry.Name), "._") && holdsTrace(entry) {
			traces, names = append(traces, entry), append(names, fmt.Sprintf("%q", entry.Name))
		}
	}
	switch {
	case len(traces) == 0:
		return errors.New("the zip file holds no Perfetto trace")
	case len(traces) > 1:
		return fmt.Errorf("the zip file holds %d traces (%s); unpack it and name one",
			len(traces), strings.Join(names[:min(len(names), maxNamesInMessage)], ", "))
	}
	entry, err := traces[0].Open()
	if err != nil {
		return err
	}
	in.Reader, in.closers = entry, append(in.closers, func() { entry.Close() })
	return nil
}

// holdsTrace reports whether a zip's entry starts as a trace does, compressed or not.
func holdsTrace(entry *zip.File) bool {
	contents, err := entry.Open()
	if err != nil {
		return false
	}
	defer contents.Close()
	buffered := bufio.NewReader(contents)
	if magic, _ := buffered.Peek(len(zipMagic)); hasPrefix(magic, zipMagic, emptyZipMagic) {
		return false
	}
	in := &input{Reader: buffered}
	defer in.close()
	if magic, _ := buffered.Peek(len(zstdMagic)); isContainer(magic) && in.unwrap(magic, nil, 1) != nil {
		return false
	}
	head, _ := io.ReadAll(io.LimitReader(in, sniffBytes))
	return checkIsTrace(head) == nil
}
