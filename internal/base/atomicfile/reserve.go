package atomicfile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Reserve checks that path can be written, and keeps others from reserving it until release or the
// end of this process.
func Reserve(path string) (release func(), err error) {
	if err := Check(path); err != nil {
		return nil, err
	}
	dir, name := filepath.Split(Resolve(path))
	// A hash, because the name may be as long as a name can be.
	lockPath := filepath.Join(dir, fmt.Sprintf("%s%.6x.lock", prefix, sha256.Sum256([]byte(name))))
	for {
		lock := flock.New(lockPath, flock.SetPermissions(0o666))
		isOurs, err := lock.TryLock()
		if err != nil { // some network file systems have no locks
			return func() { _ = os.Remove(lockPath) }, nil
		}
		if !isOurs {
			return nil, fmt.Errorf("another capture is being saved to %s; name another file, or a folder, which several may share", path)
		}
		held, _ := lock.Stat()
		if named, _ := os.Stat(lockPath); held == nil || os.SameFile(held, named) {
			return func() {
				removed := os.Remove(lockPath) == nil
				if _ = lock.Close(); !removed { // Windows removes no open file
					_ = os.Remove(lockPath)
				}
			}, nil
		}
		_ = lock.Close() // its last holder removed it between our open and our lock
	}
}
