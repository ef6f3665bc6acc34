package report

import (
	"io"

	json "github.com/go-json-experiment/json/v1"

	"github.com/capture/capture/internal/diagnose/analysis"
)

// schemaVersion changes only when a key is removed or changes its meaning.
const schemaVersion = 1

// Document returns a report as JSON. exitCodes are all those that apply, the winning one first.
func Document(r *analysis.Report, exitCodes []int) (json.RawMessage, error) {
	return analysis.JoinObjects(struct {
		SchemaVersion int   `json:"schema_version"`
		ExitCodes     []int `json:"exit_codes"`
	}{schemaVersion, append([]int{}, exitCodes...)}, r)
}

// JSON writes a report's Document, indented.
func JSON(w io.Writer, r *analysis.Report, exitCodes []int) error {
	document, err := Document(r, exitCodes)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
