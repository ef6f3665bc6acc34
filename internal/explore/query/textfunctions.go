package query

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
	patterns "github.com/ncruces/go-sqlite3/ext/regexp"
)

// addTextFunctions adds trace_processor's. Each gives NULL for a text that is NULL.
func addTextFunctions(conn *sqlite3.Conn) error {
	add := func(name string, count int, f sqlite3.ScalarFunction) error {
		return conn.CreateFunction(name, count, sqlite3.DETERMINISTIC, func(ctx sqlite3.Context, args ...sqlite3.Value) {
			if args[0].Type() != sqlite3.NULL {
				f(ctx, args...)
			}
		})
	}
	return errors.Join(patterns.Register(conn), add("str_split", 3, splitString), add("unhex", 1, parseHex), add("regexp_extract", 2, extractMatch))
}

func splitString(ctx sqlite3.Context, args ...sqlite3.Value) {
	parts := strings.Split(args[0].Text(), args[1].Text())
	if i := args[2].Int(); i >= 0 && i < len(parts) {
		ctx.ResultText(parts[i])
	}
}

// parseHex gives a number, where SQLite's own unhex gives a blob.
func parseHex(ctx sqlite3.Context, args ...sqlite3.Value) {
	number, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(args[0].Text())), "0x"), 16, 64)
	if ctx.ResultInt64(int64(number)); err != nil {
		ctx.ResultError(errors.New("unhex needs a hexadecimal number of at most 64 bits"))
	}
}

// extractMatch gives the pattern's one group or, if that took no part, the whole match.
func extractMatch(ctx sqlite3.Context, args ...sqlite3.Value) {
	pattern, isCompiled := ctx.GetAuxData(1).(*regexp.Regexp)
	if !isCompiled {
		var err error
		if pattern, err = regexp.Compile(args[1].Text()); err == nil && pattern.NumSubexp() > 1 {
			err = errors.New("regexp_extract takes a pattern with at most one group")
		}
		if err != nil {
			ctx.ResultError(err)
			return
		}
		ctx.SetAuxData(1, pattern)
	}
	if match := pattern.FindStringSubmatch(args[0].Text()); match != nil {
		ctx.ResultText(cmp.Or(match[len(match)-1], match[0]))
	}
}
