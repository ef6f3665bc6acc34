package report

import (
	"encoding/json"
	"io"

	"github.com/capture/capture/internal/analysis"
)

// schemaVersion changes only when a key is removed or changes its meaning.
const schemaVersion = 1

// JSON writes a report as one document. exitCodes are all those that apply, the winning one first.
func JSON(w io.Writer, r *analysis.Report, exitCodes []int) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		SchemaVersion int   `json:"schema_version"`
		ExitCodes     []int `json:"exit_codes"`
		*analysis.Report
	}{schemaVersion, append([]int{}, exitCodes...), r})
}
