CREATE PERFETTO VIEW _heap_graph_class_tree AS
SELECT graph_sample_ts, upid, id, parent_id, name, root_type, heap_type, self_count, self_size FROM android_heap_graph_class_summary_tree;
