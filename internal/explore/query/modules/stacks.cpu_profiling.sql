CREATE PERFETTO VIEW cpu_profiling_samples AS
SELECT s.id, s.ts, s.utid, t.tid, t.name AS thread_name, s.cpu AS ucpu, s.cpu, s.callsite_id, sampler.source
FROM _sampler AS sampler, perf_sample AS s LEFT JOIN thread AS t ON t.utid = s.utid
WHERE s._measures_cpu;

CREATE PERFETTO VIEW cpu_profiling_summary_tree AS
SELECT id, parent_id, name, mapping_name, source_file, line_number, samples AS self_count, all_samples AS cumulative_count
FROM _stack_tree WHERE all_samples > 0;
