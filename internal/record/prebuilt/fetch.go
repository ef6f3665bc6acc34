package prebuilt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/capture/capture/internal/base/atomicfile"
)

// Options says where Fetch gets a tool.
type Options struct {
	// Mirror is an http or https address that holds VERSION/PLATFORM/FILE, as Perfetto's own does.
	Mirror string
	// From is a local file to take instead of a download.
	From string
	// Unpinned accepts a From that is not the pinned release, such as the user's own build.
	Unpinned bool
	// Downloading is called before a download begins.
	Downloading func(address string, size int64)

	stallTimeout time.Duration // with a silent server; by default 30 s
}

// Fetch puts a tool into the cache, unless the pinned file is there, and returns its path.
// A file that fails the check of size and SHA-256 is never kept.
func Fetch(ctx context.Context, tool Tool, platform Platform, o Options) (string, error) {
	p, err := findPin(tool, platform)
	if err != nil {
		return "", err
	}
	return p.fetch(ctx, o)
}

// PlatformOf returns the platform whose pinned tool a local file is.
func PlatformOf(tool Tool, path string) (Platform, bool) {
	for _, p := range pins() {
		if p.tool == tool && p.isAt(path) {
			return p.platform, true
		}
	}
	return "", false
}

func (p pin) fetch(ctx context.Context, o Options) (string, error) {
	path, err := p.cachePath()
	switch {
	case err != nil:
	case o.From != "":
		err = p.copyLocal(path, o)
	case !p.isAt(path):
		err = p.download(ctx, path, o)
	}
	if err != nil {
		return "", err
	}
	return path, nil
}

func (p pin) isAt(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return p.copyChecked(io.Discard, file) == nil
}

var errNotPinned = errors.New("it is not the pinned file")

// copyChecked copies the pinned file, and reads no further than a byte past its size.
func (p pin) copyChecked(w io.Writer, r io.Reader) error {
	hash := sha256.New()
	n, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(r, p.size+1))
	switch sum := fmt.Sprintf("%x", hash.Sum(nil)); {
	case err != nil:
		return err
	case n > p.size:
		return fmt.Errorf("%w: it has more than its %d bytes", errNotPinned, p.size)
	case n < p.size:
		return fmt.Errorf("%w: it has %d bytes instead of %d", errNotPinned, n, p.size)
	case sum != p.sha256:
		return fmt.Errorf("%w: its SHA-256 is %s instead of %s", errNotPinned, sum, p.sha256)
	}
	return nil
}

// install writes a program, which takes its place only once it is whole.
func install(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := errors.Join(write(file), file.Chmod(0o755)); err != nil {
		return err
	}
	return file.Commit()
}

func (p pin) copyLocal(path string, o Options) error {
	if info, err := os.Stat(o.From); err != nil {
		return &InputError{err}
	} else if !info.Mode().IsRegular() || info.Size() == 0 {
		return &InputError{fmt.Errorf("%s is not a program: it is empty, or no file", o.From)}
	}
	err := install(path, func(w io.Writer) error {
		file, err := os.Open(o.From)
		if err != nil {
			return &InputError{err}
		}
		defer file.Close()
		if o.Unpinned {
			_, err = io.Copy(w, file)
			return err
		}
		return p.copyChecked(w, file)
	})
	if errors.Is(err, errNotPinned) {
		return &InputError{fmt.Errorf("%s is not %s %s for %s: %w; to use it all the same, add --unpinned", o.From, p.tool, Version, p.platform, err)}
	}
	return err
}

func (p pin) download(ctx context.Context, path string, o Options) error {
	mirror, err := url.Parse(cmp.Or(o.Mirror, defaultMirror))
	if err != nil || mirror.Host == "" || mirror.Scheme != "http" && mirror.Scheme != "https" {
		return &InputError{errors.New("the mirror must be an http:// or https:// address; for a local file, use --from")}
	}
	address := mirror.JoinPath(p.location())
	if o.Downloading != nil {
		o.Downloading(address.Redacted(), p.size)
	}
	err = install(path, func(w io.Writer) error {
		return get(ctx, address.String(), cmp.Or(o.stallTimeout, 30*time.Second), func(body io.Reader) error { return p.copyChecked(w, body) })
	})
	if urlErr, ok := errors.AsType[*url.Error](err); ok { // it repeats the address
		err = urlErr.Err
	}
	if err != nil {
		return fmt.Errorf("cannot fetch %s: %w; set another --mirror, or get the file yourself and name it with --from", address.Redacted(), err)
	}
	return nil
}

// get downloads an address. It gives up on a server that falls silent, never on a slow one.
func get(ctx context.Context, address string, stallTimeout time.Duration, use func(body io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("the server sent nothing for %v", stallTimeout)) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return use(io.TeeReader(response.Body, resetter{watchdog, stallTimeout}))
}

// resetter puts a timer back whenever it is written to.
type resetter struct {
	timer *time.Timer
	after time.Duration
}

func (r resetter) Write(p []byte) (int, error) {
	r.timer.Reset(r.after)
	return len(p), nil
}
