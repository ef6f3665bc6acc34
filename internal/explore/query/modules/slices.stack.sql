-- Both include the slices that have the stack.
CREATE PERFETTO MACRO _with_relatives(relatives TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT * FROM slice WHERE id IN (
    SELECT id FROM slice_with_stack_id WHERE stack_id = $stack_hash
    UNION SELECT relative.id FROM slice_with_stack_id AS own, $relatives(own.id) AS relative WHERE own.stack_id = $stack_hash
  )
);

CREATE PERFETTO FUNCTION ancestor_slice_by_stack(stack_hash LONG) RETURNS TABLE(
  id LONG, ts LONG, dur LONG, track_id LONG, category STRING, name STRING, depth LONG, parent_id LONG, arg_set_id LONG,
  thread_ts LONG, thread_dur LONG
) AS SELECT * FROM _with_relatives!(ancestor_slice) ORDER BY ts, id;

CREATE PERFETTO FUNCTION descendant_slice_by_stack(stack_hash LONG) RETURNS TABLE(
  id LONG, ts LONG, dur LONG, track_id LONG, category STRING, name STRING, depth LONG, parent_id LONG, arg_set_id LONG,
  thread_ts LONG, thread_dur LONG
) AS SELECT * FROM _with_relatives!(descendant_slice) ORDER BY ts, id;
