package query

import (
	"strings"
	"testing"
)

func TestIntersections(t *testing.T) {
	const with = `WITH a(id, ts, dur, k) AS (VALUES (1, 10, 20, 'x'), (2, 15, 0, 'y'), (3, 40, 5, NULL)),
		b(id, ts, dur, k) AS (VALUES (7, 25, 16, 'x'), (8, 0, 16, 'y'), (9, 44, 9, NULL)) `
	for sql, want := range map[string][]string{
		"SELECT * FROM _interval_intersect!((a, b), ())":                                        {"10,6,1,8", "25,5,1,7", "15,0,2,8", "40,1,3,7", "44,1,3,9"},
		"SELECT * FROM _interval_intersect!((a, b), (k)) ORDER BY ts":                           {"15,0,2,8,y", "25,5,1,7,x", "44,1,3,9,"},
		"SELECT * FROM _interval_intersect!((a, b, (SELECT 4 AS id, 27 AS ts, 13 AS dur)), ())": {"27,3,1,7,4"},
		"SELECT * FROM _interval_intersect!((a, (SELECT * FROM b LIMIT 0)), ())":                nil,
		"SELECT * FROM _interval_intersect_single!(15, 25, a)":                                  {"1,15,15", "2,15,0"},
	} {
		expectRows(t, smallTrace(), with+sql, want...)
	}
	for sql, want := range map[string]string{
		"SELECT * FROM _interval_intersect_single!(15, -1, a)": "no dur below 0",
		"SELECT * FROM _interval_intersect!(a, b)":             "takes ((TABLES)",
	} {
		if _, err := csvOf(t, smallTrace(), with+sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", sql, err, want)
		}
	}
}
