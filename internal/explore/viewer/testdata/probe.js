// Runs inside the real Perfetto UI (v47), and tells the test what that shows once it has loaded a trace.
// That release ignores startup commands, so the probe gives their queries to its engine.
(async (address) => {
  while (!window.globals?.state?.engine?.ready) await new Promise((resume) => setTimeout(resume, 100));
  const [engine] = globals.engines.values();
  async function names(query) {
    const found = [];
    for (const row = (await engine.query(query)).iter({ name: "str" }); row.valid(); row.next()) found.push(row.name);
    return found;
  }
  const id = globals.state.selection.legacySelection?.id ?? -1;
  const selected = [];
  for (const table of ["slice", "thread", "process"]) {
    selected.push(...await names(`SELECT ${table}.name FROM slice JOIN thread_track ON thread_track.id = track_id
      JOIN thread USING (utid) JOIN process USING (upid) WHERE slice.id = ${id}`));
  }
  const tracks = {};
  for (const { id, args: [query, title] } of JSON.parse(new URLSearchParams(address.split("?")[1]).get("startupCommands"))) {
    if (id.endsWith("AddDebugSliceTrack")) tracks[title] = await names(`WITH data AS (${query}) SELECT name FROM data WHERE ts > 0 AND dur >= 0`);
  }
  const { start, end } = globals.timeline.visibleWindow;
  const visibleMS = [start, end].map((time) => Math.round(Number(time.toTime() - globals.traceContext.start) / 1e6));
  fetch("/seen", { method: "POST", body: JSON.stringify({ selected, visibleMS, tracks }) });
})(location.hash);
