package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/capture/capture/internal/format/container"
)

// Unpack writes the trace that is inside a file's containers to another, and returns its name. That is "", and
// nothing is written, if there is no one trace to take out: the file is plain, a bug report, or holds several.
func Unpack(ctx context.Context, path, to string) (name string, err error) {
	archive, entry := SplitPath(path)
	file, err := os.Open(archive)
	if err != nil {
		return "", inputError(path, err)
	}
	defer file.Close()
	in, err := container.Open(file, container.Choice{RoleOf: roleOf, Name: entry})
	if _, hasSeveral := errors.AsType[*container.SeveralError](err); err != nil && !hasSeveral {
		_, _ = file.Seek(0, io.SeekStart) // it is a regular file
		in, err = container.Open(file, container.Choice{RoleOf: roleForUI, Name: entry})
	}
	if _, hasSeveral := errors.AsType[*container.SeveralError](err); hasSeveral && entry == "" {
		return "", nil
	} else if err != nil {
		return "", inputError(path, err)
	}
	defer in.Close()
	if !in.IsPacked() || entry == "" && roleForUI(in.Head) < container.Readable {
		return "", nil
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	err = errors.Join(in.CopyTo(ctx, out), out.Close())
	if errors.Is(err, container.ErrExpansion) {
		return "", inputError(path, err)
	}
	name = filepath.Base(cmp.Or(in.Entry.Name, archive))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst"), err
}

// roleForUI also takes what only the Perfetto UI reads.
func roleForUI(head []byte) container.Role {
	role := roleOf(head)
	if role == container.Useless && !IsNoTrace(whatIsIt(head)) {
		return container.Readable
	}
	return role
}
