CREATE PERFETTO VIEW android_heap_profile_summary_tree AS
SELECT
  id, parent_id, name, mapping_name, source_file, line_number,
  kept AS self_size, all_kept AS cumulative_size, allocated AS self_alloc_size, all_allocated AS cumulative_alloc_size
FROM _stack_tree WHERE all_records > 0;
