package safetext

import (
	"strconv"
	"strings"
	"unicode"
)

// Cell makes text safe in a CSV file. It changes it only if a terminal or a spreadsheet would act on it.
func Cell(text string) string {
	if Line(text) != text {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			cells := strings.Split(line, "\t")
			for j, cell := range cells {
				cells[j] = Line(cell)
			}
			lines[i] = strings.Join(cells, "\t")
		}
		text = strings.Join(lines, "\n")
	}
	if isFormula(strings.TrimSpace(text)) {
		return "'" + text
	}
	return text
}

// isFormula spares numbers, and names such as "-thread-2", which the kernel leaves of a longer
// name: without brackets or operators a spreadsheet can call nothing.
func isFormula(text string) bool {
	if text == "" || !strings.ContainsAny(text[:1], "=+-@") {
		return false
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return false
	}
	return text[0] != '-' || strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:# ", r)
	})
}
