-- Each count holds until the next row. A preempted thread, R+, does not count as runnable.
CREATE PERFETTO TABLE sched_runnable_thread_count AS
SELECT ts, 0 AS machine_id, value AS runnable_thread_count FROM intervals_overlap_count!((SELECT * FROM thread_state WHERE state = 'R'), ts, dur);

CREATE PERFETTO TABLE sched_uninterruptible_sleep_thread_count AS
SELECT ts, 0 AS machine_id, value AS uninterruptible_sleep_thread_count FROM intervals_overlap_count!((SELECT * FROM thread_state WHERE state = 'D'), ts, dur);

CREATE PERFETTO TABLE sched_active_cpu_count AS
SELECT ts, 0 AS machine_id, value AS active_cpu_count FROM intervals_overlap_count!((SELECT * FROM sched WHERE utid > 0), ts, dur);
