CREATE PERFETTO TABLE _class_sizes AS
SELECT
  upid, graph_sample_ts, type_id, count() AS obj_count, sum(self_size) AS size_bytes, sum(native_size) AS native_size_bytes,
  sum(reachable) AS reachable_obj_count, sum(reachable * self_size) AS reachable_size_bytes,
  sum(reachable * native_size) AS reachable_native_size_bytes
FROM heap_graph_object GROUP BY type_id;

-- A class's own object counts as that class does, and a desugared class, j$, as the one that it stands for.
CREATE PERFETTO VIEW _class_kinds AS
SELECT
  type_id, type_name, subject REGEXP '^(java|kotlinx?|sun|dalvik|libcore)\.' AS is_language_runtime,
  subject REGEXP ('\[]$|^(android\.util\..*Array|kotlin\.collections\.|androidx\.collection\.)|^java\.util\.('
    || 'Array(s|Deque|List)|(Immutable)?Collections|(Bit|RegularEnum)Set|(Enum|IdentityHash|WeakHash)Map|(Hash|LinkedHash|Tree)(Map|Set)|'
    || 'Hashtable|LinkedList|PriorityQueue|Properties|Stack|Vector|concurrent\.(Concurrent(HashMap|SkipList(Map|Set))|CopyOnWriteArray(List|Set)|'
    || '(Concurrent)?Linked(Blocking)?(Deque|Queue)|(ArrayBlocking|Delay|LinkedTransfer|PriorityBlocking|Synchronous)Queue))(\$|$)') AS is_container,
  type_name GLOB 'java.lang.Class<*>' AS is_static_class
FROM (
  SELECT *, replace(ifnull(_between(type_name, 'java.lang.Class<', '>'), type_name), 'j$.', 'java.') AS subject
  FROM (SELECT id AS type_id, ifnull(deobfuscated_name, name) AS type_name FROM heap_graph_class)
);

CREATE PERFETTO VIEW android_heap_graph_class_aggregation AS
SELECT
  upid, graph_sample_ts, type_id, type_name, is_language_runtime OR is_container AS is_libcore_or_array,
  is_language_runtime, is_container, is_static_class,
  obj_count, size_bytes, native_size_bytes, reachable_obj_count, reachable_size_bytes, reachable_native_size_bytes,
  dominated_obj_count, dominated_size_bytes, dominated_native_size_bytes
FROM _class_sizes JOIN _class_dominance USING (type_id) JOIN _class_kinds USING (type_id);
