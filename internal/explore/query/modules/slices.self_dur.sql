CREATE PERFETTO VIEW slice_self_dur AS
SELECT s.id, s.dur - ifnull((SELECT sum(child.dur) FROM slice AS child WHERE child.parent_id = s.id), 0) AS self_dur
FROM slice AS s;
