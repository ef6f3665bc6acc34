CREATE PERFETTO TABLE android_screen_state AS
WITH known AS (SELECT * FROM _settings('ScreenState'))
SELECT id, ts, dur, str_split(column2, '-', 0) AS simple_screen_state, column2 AS short_screen_state, column3 AS screen_state
FROM (SELECT * FROM known UNION ALL SELECT max(id) + 1, trace_start(), min(ts) - trace_start(), 0 FROM known), (VALUES
  (0, 'unknown', 'Unknown'), (1, 'off', 'Screen off'), (2, 'on', 'Screen on'), (3, 'doze', 'Always-on display (doze)'),
  (4, 'doze-suspend', 'Always-on display (doze-suspend)'), (5, 'on-vr', 'Screen on (VR)'), (6, 'on-suspend', 'Screen on (suspend)'))
WHERE dur > 0 AND column1 = iif(value BETWEEN 1 AND 6, value, 0)
ORDER BY ts;

CREATE PERFETTO VIEW _screen_spans AS SELECT ts, dur, screen_state FROM android_screen_state;
