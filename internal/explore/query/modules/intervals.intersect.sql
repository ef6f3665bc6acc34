CREATE PERFETTO MACRO _interval_intersect_single(ts Expr, dur Expr, spans TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT id_0 AS id, ts, dur FROM _interval_intersect!(($spans, (SELECT 0 AS id, $ts AS ts, $dur AS dur)), ())
);
