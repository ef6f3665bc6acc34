-- Clusters are numbered from the weakest. Only two to four of them have names.
CREATE PERFETTO VIEW android_cpu_cluster_mapping AS
SELECT
  ucpu, cpu,
  CASE WHEN clusters NOT BETWEEN 2 AND 4 THEN NULL WHEN cluster_id = 0 THEN 'little' WHEN cluster_id = clusters - 1 THEN 'big' WHEN cluster_id THEN 'medium' END
    AS cluster_type
FROM cpu, (SELECT count(DISTINCT cluster_id) AS clusters FROM cpu);
