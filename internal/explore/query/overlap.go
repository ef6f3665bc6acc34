package query

import (
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/capture/capture/internal/explore/query/tables"
)

// indexable returns a statement's SQL, with each "x.ts + x.dur" in its conditions replaced by the
// hidden column that holds the sum, where x is a built-in table. SQLite tells a table of conditions
// on a column only, and without them a join on overlapping times tries every pair of rows.
func (s *session) indexable(whole statement) string {
	query := whole
	if whole[0].is("CREATE") {
		_, query, _ = whole.split("AS")
	}
	var replaced []int
	for _, places := range sumsByAlias(query) {
		// Compiling is the surest way to learn whether the alias stands for such a table.
		if trial, _, err := s.conn.Prepare(s.replaceSums(query, places)); err == nil {
			_ = trial.Close()
			for _, place := range places {
				replaced = append(replaced, place+len(whole)-len(query))
			}
		}
	}
	slices.Sort(replaced)
	return s.replaceSums(whole, replaced)
}

// sumLength is the number of tokens in "x.ts + x.dur".
const sumLength = 7

// sumsByAlias finds where the sums in ON and WHERE clauses start. It passes over an alias that is
// declared twice, since a name that an inner table lacks would be taken from an outer one.
func sumsByAlias(query statement) map[string][]int {
	places, declared := map[string][]int{}, map[string]int{}
	inCondition := false
	for i, token := range query {
		alias := strings.ToLower(token.name())
		switch {
		case token.isAny("ON", "WHERE"):
			inCondition = true
		case token.isAny("SELECT", "GROUP", "ORDER"):
			inCondition = false
		case i+1 == len(query) || !query[i+1].is("."):
			declared[alias]++
		case inCondition && isWholeSum(query, i):
			places[alias] = append(places[alias], i)
		}
	}
	for alias := range places {
		if declared[alias] != 1 {
			delete(places, alias)
		}
	}
	return places
}

// isWholeSum reports whether a sum starts at a token, and no operator beside it binds more tightly.
func isWholeSum(query statement, at int) bool {
	alias := query[at].text
	rest, ok := query[at:].cut(alias, ".", "ts", "+", alias, ".", "dur")
	return ok && query[at-1].isAny("ON", "WHERE", "AND", "OR", "(", "<", ">", "=") &&
		(len(rest) == 0 || !rest[0].isAny("*", "/", "%", "|", "-", ".", "COLLATE"))
}

func (s *session) replaceSums(query statement, places []int) string {
	var sql strings.Builder
	from := query[0].offset
	for _, at := range places {
		sql.WriteString(s.script.text[from:query[at+2].offset] + sqlite3.QuoteIdentifier(tables.EndColumn) + " ")
		from = query[:at+sumLength].end()
	}
	return sql.String() + s.script.text[from:query.end()]
}
