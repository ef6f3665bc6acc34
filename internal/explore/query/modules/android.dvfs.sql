-- The clocks of a Pixel's CPU domains, memory and buses.
CREATE PERFETTO VIEW android_dvfs_counters AS
SELECT clock.name, reading.ts, reading.value, ifnull(lead(reading.ts) OVER (PARTITION BY clock.id ORDER BY reading.ts), trace_end()) - reading.ts AS dur
FROM counter_track AS clock, counter AS reading
WHERE reading.track_id = clock.id AND clock.name REGEXP (
  '^(domain@[0-2]|(17000010.devfreq_mif|17000020.devfreq_int|17000090.devfreq_dsu|170000a0.devfreq_bci)|(dsu|bus)_throughput|cpu[0-8]dsu|'
  || 'gs_memlat_devfreq:devfreq_mif_cpu[0-8]_memlat@17000010) Frequency$'
)
ORDER BY reading.ts;

CREATE PERFETTO VIEW _lasting_rates AS SELECT * FROM android_dvfs_counters WHERE dur > 0;

CREATE PERFETTO VIEW android_dvfs_counter_stats AS
SELECT r.name, max(r.value) AS max, min(r.value) AS min, max(r.ts) - min(r.ts) AS dur, total(r.value * r.dur) / total(r.dur) AS wgt_avg
FROM _lasting_rates AS r GROUP BY r.name;

CREATE PERFETTO VIEW android_dvfs_counter_residency AS
SELECT r.name, r.value, sum(r.dur) AS dur, 100.0 * sum(r.dur) / sum(sum(r.dur)) OVER (PARTITION BY r.name) AS pct
FROM _lasting_rates AS r GROUP BY r.name, r.value ORDER BY r.name, r.value;
