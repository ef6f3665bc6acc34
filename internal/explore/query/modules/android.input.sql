-- Slices read sendMessage(inputChannel=CHANNEL, seq=SEQ, type=TYPE), and the same for receiveMessage.
CREATE PERFETTO TABLE _input_steps AS
SELECT
  s.*, replace(_between(s.name, '=', ','), '(client)', '(server)') AS channel,
  _between(s.name, 'seq=', ',') AS seq, _between(s.name, 'type=', ')') AS kind,
  CASE
    WHEN s.name GLOB 'send*' THEN iif(s.thread_name = 'InputDispatcher', 'sent', 'answered')
    ELSE iif(_between(s.name, 'type=', ')') IN ('FINISHED', '0x2'), 'closed', 'got')
  END AS step
FROM thread_slice AS s
WHERE (s.name GLOB 'sendMessage(*' OR s.name GLOB 'receiveMessage(*') AND s.upid NOTNULL;

CREATE PERFETTO TABLE _input_reads AS
SELECT s.ts, rtrim(_between(s.name, 'id=', ','), ')') AS event_id, CAST(_between(s.name, 'eventTime=', ',') AS INTEGER) AS happened
FROM slice AS s WHERE s.name GLOB 'UnwantedInteractionBlocker::notifyMotion*';

-- A delivery belongs to the doFrame that it overlaps or, as a guess, to the next on its thread.
CREATE PERFETTO TABLE _input_deliveries AS
SELECT
  str_split(s.name, '=', 3) AS event_id, s.upid, str_split(caller.name, ' ', 2) AS action, f.frame_id, f.ts AS frame_ts,
  f.ts >= s.ts + s.dur AS is_guess, CAST(_between(s.name, 'eventTimeNano=', ' ') AS INTEGER) AS happened
FROM thread_slice AS s, slice AS caller, android_frames_choreographer_do_frame AS f
WHERE s.name GLOB 'deliverInputEvent src=*' AND caller.id = s.parent_id AND f.id = (
  SELECT min(d.id) FROM android_frames_choreographer_do_frame AS d, slice AS whole
  WHERE d.ui_thread_utid = s.utid AND whole.id = d.id AND whole.ts + whole.dur > s.ts
);

CREATE PERFETTO TABLE _input_sendings AS
SELECT sent.*, (
  SELECT rtrim(str_split(a.name, '=', 2), ')') FROM ancestor_slice(sent.id) AS a WHERE a.depth = sent.depth - 3
) AS event_id
FROM _input_steps AS sent WHERE sent.step = 'sent';

CREATE PERFETTO VIEW android_input_events AS
SELECT
  got.ts - sent.ts AS dispatch_latency_dur, answered.ts - got.ts AS handling_latency_dur,
  closed.ts - answered.ts AS ack_latency_dur, closed.ts - sent.ts AS total_latency_dur,
  (
    SELECT screen.ts + screen.dur FROM actual_frame_timeline_slice AS app, actual_frame_timeline_slice AS screen
    WHERE app.upid = delivery.upid AND app.ts >= delivery.frame_ts AND app.present_type != 'Dropped Frame'
      AND screen.display_frame_token = app.display_frame_token AND screen.surface_frame_token ISNULL
    ORDER BY app.ts LIMIT 1
  ) - read.ts AS end_to_end_latency_dur,
  answered.tid, answered.thread_name, answered.upid, answered.pid, answered.process_name,
  sent.kind AS event_type, delivery.action AS event_action, sent.seq AS event_seq, sent.channel AS event_channel,
  CASE
    WHEN sent.channel GLOB '[[]*] *' THEN sent.channel
    WHEN instr(sent.channel, ' ') THEN trim(_between(sent.channel, ' ', ':'))
    ELSE rtrim(sent.channel, '0123456789')
  END AS normalized_event_channel,
  sent.event_id AS input_event_id, read.ts AS read_time,
  sent.track_id AS dispatch_track_id, sent.ts AS dispatch_ts, sent.dur AS dispatch_dur,
  got.track_id AS receive_track_id, got.ts AS receive_ts, got.dur AS receive_dur,
  delivery.frame_id, delivery.is_guess AS is_speculative_frame, read.happened AS event_time, delivery.happened AS frame_event_time,
  sent.id AS dispatch_slice_id, got.id AS receive_slice_id
FROM _input_sendings AS sent
JOIN _input_steps AS got ON (got.step, got.seq, got.channel) = ('got', sent.seq, sent.channel)
JOIN _input_steps AS answered ON (answered.step, answered.seq, answered.channel) = ('answered', sent.seq, sent.channel)
JOIN _input_steps AS closed ON (closed.step, closed.seq, closed.channel) = ('closed', sent.seq, sent.channel)
LEFT JOIN _input_reads AS read ON read.event_id = sent.event_id
LEFT JOIN _input_deliveries AS delivery
  ON delivery.event_id = sent.event_id AND delivery.upid = answered.upid AND _between(sent.channel || ' ', ' ', '/') = answered.process_name;
