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
	release, isOurs := hold(lockPath, (*flock.Flock).TryLock)
	if !isOurs {
		const remedy = "name another file, or a folder, which several may share"
		return nil, fmt.Errorf("another capture is being saved to %s; %s", path, remedy)
	}
	return release, nil
}

// Lock waits for its turn among the processes that lock a path. The file there goes again with the lock.
func Lock(path string) (release func()) {
	release, _ = hold(path, func(lock *flock.Flock) (bool, error) { return true, lock.Lock() })
	return release
}

func hold(path string, take func(*flock.Flock) (bool, error)) (release func(), isOurs bool) {
	for {
		lock := flock.New(path, flock.SetPermissions(0o666))
		isOurs, err := take(lock)
		if err != nil { // some network file systems have no locks, and one writer is still safe there
			return func() { _ = os.Remove(path) }, true
		}
		if !isOurs {
			return nil, false
		}
		held, _ := lock.Stat()
		named, _ := os.Stat(path)
		if held == nil || os.SameFile(held, named) {
			return func() {
				isRemoved := os.Remove(path) == nil
				_ = lock.Close()
				if !isRemoved { // Windows removes no open file
					_ = os.Remove(path)
				}
			}, true
		}
		_ = lock.Close() // its last holder removed it between our open and our lock
	}
}
