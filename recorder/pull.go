package recorder

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/capture/capture/adb"
	"github.com/capture/capture/internal/base/atomicfile"
	"github.com/capture/capture/internal/format/ingest"
	"github.com/capture/capture/internal/record/device/link"
)

// emptyDigest is the SHA-256 of no bytes.
const emptyDigest = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

const (
	maxPulls = 3
	// slowestChecksum, in bytes a second, sets how long a device is given to hash a file.
	slowestChecksum = 2 << 20
)

// puller copies a file from the device, through lost connections.
type puller struct {
	link *link.Link
	progress
}

// pull copies a file to the host's disk. It returns its SHA-256, and its reading, which began with the first bytes.
func (p puller) pull(
	ctx context.Context, file deviceFile, partial *atomicfile.File,
) (string, *ingest.Follower, error) {
	reading := ingest.Follow(ctx, partial, file.size)
	sum, err := p.copyWhole(ctx, file, partial, reading)
	if err == nil {
		reading.AwaitRelease()
		err = outputError(partial.Sync())
	}
	if err != nil {
		reading.Abandon()
	}
	return sum, reading, err
}

func (p puller) copyWhole(
	ctx context.Context, file deviceFile, partial *atomicfile.File, reading *ingest.Follower,
) (string, error) {
	for range maxPulls {
		digest := sha256.New()
		resumed, err := p.transfer(ctx, file, partial, digest, reading)
		if err != nil {
			return "", err
		}
		sum := hex.EncodeToString(digest.Sum(nil))
		whole := !resumed
		if resumed {
			if whole, err = p.matchesDevice(ctx, file, partial, sum); err != nil {
				return "", err
			}
		}
		if whole {
			return sum, nil
		}
		p.warnf("the resumed copy could not be verified; pulling it again")
		reading.Abandon()
		if err := partial.Truncate(0); err != nil {
			return "", outputError(err)
		}
	}
	return "", fmt.Errorf("%w: %d copies in a row did not match the device's checksum", adb.ErrDisconnected, maxPulls)
}

// transfer adds what partial lacks of file, and reports whether the whole came in several pieces.
func (p puller) transfer(
	ctx context.Context, file deviceFile, partial *atomicfile.File, digest hash.Hash, reading *ingest.Follower,
) (resumed bool, err error) {
	out := &pullWriter{file: partial, digest: digest, total: file.size, progress: func(e Event) {
		p.progress(e)
		reading.Wrote(e.Done)
	}}
	if out.done, err = io.Copy(digest, io.NewSectionReader(partial, 0, file.size+1)); err != nil {
		return false, outputError(err)
	}
	if out.done >= file.size {
		return true, nil
	}
	err = p.link.Retry(ctx, func(ctx context.Context) (bool, error) {
		resumed = resumed || out.done > 0
		n, err := p.link.Device.Pull(ctx, file.path, out.done, file.size, out)
		if n == 0 && errors.Is(err, adb.ErrDisconnected) {
			err = cmp.Or(p.checkReadable(ctx, file), err)
		}
		return n > 0, err
	})
	return resumed, err
}

// checkReadable tells a file that cannot be read from a connection that cannot carry it.
func (p puller) checkReadable(ctx context.Context, file deviceFile) error {
	const script = "if [ ! -e %s ]; then echo gone; elif [ ! -r %[1]s ]; then echo denied; fi"
	output, _ := p.link.RunOnce(ctx, 0, fmt.Sprintf(script, adb.Quote(file.path)))
	switch strings.TrimSpace(output.Text) {
	case "gone":
		return fmt.Errorf("%w: another command has collected it", ErrNoTrace)
	case "denied":
		return errors.New("the device does not let us read the trace; " +
			"if it was recorded under `adb root`, run that again")
	}
	return nil
}

// matchesDevice compares a copy with the device's checksum. Android 7 has only md5sum.
func (p puller) matchesDevice(ctx context.Context, file deviceFile, copied io.ReaderAt, sha string) (bool, error) {
	limit := time.Minute + time.Duration(file.size/slowestChecksum)*time.Second
	script := fmt.Sprintf("sha256sum %s 2>/dev/null || md5sum %[1]s", adb.Quote(file.path))
	output, err := p.link.RunFor(ctx, limit, script)
	if err != nil {
		return false, err
	}
	theirs, _, _ := strings.Cut(output.Text, " ")
	if len(theirs) != 2*md5.Size {
		return theirs == sha, nil
	}
	digest := md5.New()
	if _, err := io.Copy(digest, io.NewSectionReader(copied, 0, file.size+1)); err != nil {
		return false, outputError(err)
	}
	return theirs == hex.EncodeToString(digest.Sum(nil)), nil
}

// pullWriter stores, hashes and counts the bytes of a pull.
type pullWriter struct {
	file        io.WriterAt
	digest      hash.Hash
	done, total int64
	progress    func(Event)
}

func (w *pullWriter) Write(p []byte) (int, error) {
	if _, err := w.file.WriteAt(p, w.done); err != nil {
		return 0, outputError(err)
	}
	w.digest.Write(p)
	w.done += int64(len(p))
	w.progress(Event{Kind: EventPulling, Done: w.done, Total: w.total})
	return len(p), nil
}

func outputError(err error) error {
	if err == nil {
		return nil
	}
	// The temporary file's name would only puzzle.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%w: %w", ErrOutput, err)
}
