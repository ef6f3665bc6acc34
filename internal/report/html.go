package report

import (
	"errors"
	"io"

	"github.com/capture/capture/internal/analysis"
	"github.com/capture/capture/internal/trace"
)

// HTML writes a report as one self-contained page.
func HTML(io.Writer, *analysis.Report, *trace.Trace) error { return errors.ErrUnsupported }
