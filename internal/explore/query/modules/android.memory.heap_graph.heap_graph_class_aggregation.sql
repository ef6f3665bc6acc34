CREATE PERFETTO TABLE _class_sizes AS
SELECT
  upid, graph_sample_ts, type_id, count() AS obj_count, sum(self_size) AS size_bytes, sum(native_size) AS native_size_bytes,
  sum(reachable) AS reachable_obj_count, sum(reachable * self_size) AS reachable_size_bytes,
  sum(reachable * native_size) AS reachable_native_size_bytes
FROM heap_graph_object GROUP BY type_id;

CREATE PERFETTO VIEW android_heap_graph_class_aggregation AS
SELECT
  upid, graph_sample_ts, type_id, type_name,
  type_name REGEXP '^(j(ava|\$)\.|(boolean|byte|char|short|int|long|float|double)\[|android\.util\..*Array|kotlinx\.(coroutines|atomicfu)\.)'
    AND type_name NOT GLOB 'java.lang.Class<*>' AS is_libcore_or_array,
  obj_count, size_bytes, native_size_bytes, reachable_obj_count, reachable_size_bytes, reachable_native_size_bytes,
  dominated_obj_count, dominated_size_bytes, dominated_native_size_bytes
FROM _class_sizes
JOIN _class_dominance USING (type_id)
JOIN (SELECT id AS type_id, ifnull(deobfuscated_name, name) AS type_name FROM heap_graph_class) USING (type_id);
