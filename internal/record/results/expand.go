package results

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/capture/capture/internal/format/ingest"
)

// ExpandFolders replaces each folder among paths with its traces, and reports whether there was one.
func ExpandFolders(paths []string) (traces []string, hasFolder bool, err error) {
	for _, path := range paths {
		file, _ := ingest.SplitPath(path)
		info, err := os.Stat(file)
		if err != nil {
			return nil, false, fmt.Errorf("cannot read the trace %s: %w", path, errors.Unwrap(err))
		}
		if !info.IsDir() {
			traces = append(traces, path)
			continue
		}
		files, err := TraceFiles(path)
		if err != nil || len(files) == 0 {
			return nil, false, cmp.Or(err, NoTraces(path))
		}
		traces = append(traces, files...)
		hasFolder = true
	}
	return traces, hasFolder, nil
}
