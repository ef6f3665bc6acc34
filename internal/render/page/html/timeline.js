// Draws each .timeline element from the JSON inside it (timeline in timeline.go).
{
  const NARROWEST_VIEW = 2e3;

  const duration = (ns) => (ns >= 1e10 ? `${(ns / 1e9).toFixed(1)} s` : `${Number((ns / 1e6).toPrecision(4))} ms`);
  const tint = (name) => [...name.replace(/\d+/g, "")].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) % 997, 0) % 170 + 110;

  // Panel is one moment: its rows of pieces, and all else that has a place in time.
  class Panel {
    rows = [];
    placed = [];

    constructor(parent, moment, texts) {
      this.moment = moment;
      const box = append(parent, "div", "moment");
      append(box, "b", "", moment.title);
      this.grid = Object.assign(append(box, "div", "lanes"), { tabIndex: 0, role: "group" });
      this.grid.ariaLabel = `${moment.title}. Arrow keys choose a slice, Enter zooms to it, plus and minus zoom, Escape shows all.`;
      this.lines = 0;
      this.ruler = this.addLine("ruler");
      this.lanes = moment.lanes.map((lane) => this.addLane(lane, texts));
      this.grid.style.gridTemplateRows = `repeat(${this.lines}, auto)`;
      const across = append(this.grid, "div", "across");
      const [from, dur] = moment.focus;
      this.place(append(across, "i", "outside"), -1, from + 1);
      this.place(append(across, "i", "outside"), from + dur, moment.dur);
      for (const piece of this.rows.flat().filter((p) => p.element.matches(".deadline"))) {
        this.place(append(across, "i", "due"), piece.ts, 0);
      }
      for (const arrow of moment.arrows ?? []) this.addArrow(arrow);
      append(box, "p", "quiet", moment.note);
    }

    addLine(className, text) {
      const line = append(this.grid, "div", className, text);
      line.style.gridRow = ++this.lines;
      return line;
    }

    // addLane returns its title, and the lines of the grid from which and up to which its rows lie.
    addLane(lane, texts) {
      const title = this.addLine("lane", lane.name);
      if (lane.aside) append(title, "em", "", lane.aside);
      const first = this.lines + 1;
      for (const row of lane.rows) {
        const line = this.addLine(`row ${row.class ?? ""}`);
        line.pieces = row.pieces.map(([ts, dur, name, detail, className, height]) => {
          const element = append(line, "i", texts[className], row.class === "thin" || !dur ? "" : texts[name]);
          element.style.setProperty("--hue", tint(texts[name]));
          if (height !== undefined) element.style.setProperty("--height", `${height}%`);
          return Object.assign(this.place(element, ts, dur), { name: texts[name], detail: texts[detail], lane: lane.name, row: this.rows.length, panel: this });
        });
        this.rows.push(line.pieces);
      }
      return { name: lane.name, title, first: Math.min(first, this.lines), end: this.lines + 1 };
    }

    // An arrow's words go in the title of the lane that it points to, where they hide no slice.
    addArrow({ from, to, ts, dur, label }) {
      const line = append(this.grid, "div", "arrows");
      const [a, b] = [this.lanes[from].first, this.lanes[to].first];
      line.style.gridRow = a < b ? `${a} / ${b}` : `${b + 1} / ${a + 1}`;
      this.place(append(line, "div", `arrow ${a < b ? "down" : "up"}`), ts, dur);
      const { title } = this.lanes[to];
      const words = `${this.lanes[from].name} ${label}`;
      if (![...title.children].some((said) => said.textContent === words)) append(title, "span", "", words);
    }

    // mark frames a time in a lane, in place of any framed before.
    mark(lane, ts, dur) {
      this.spot ??= this.place(append(append(this.grid, "div", "spot"), "i"));
      this.spot.element.parentElement.style.gridRow = `${this.lanes[lane].first} / ${this.lanes[lane].end}`;
      return Object.assign(this.spot, { ts, dur, lane: this.lanes[lane].name, panel: this });
    }

    place(element, ts, dur) {
      this.placed.push({ element, ts, dur });
      return this.placed.at(-1);
    }

    // Pieces are cut to the view, so that their names stay in sight.
    show({ from, dur }) {
      const percent = (ts) => clamp((100 * (ts - from)) / dur, 0, 100);
      for (const piece of this.placed) {
        piece.element.hidden = piece.ts > from + dur || piece.ts + piece.dur < from;
        if (piece.element.hidden) continue;
        const left = percent(piece.ts);
        const width = percent(piece.ts + piece.dur) - left;
        Object.assign(piece.element.style, { left: `${left}%`, width: `${width}%` });
      }
      const rough = dur / Math.max(2, this.grid.clientWidth / 110);
      const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((n) => n >= rough);
      const start = this.moment.start + from;
      this.ruler.replaceChildren();
      for (let ts = Math.ceil(start / step) * step; ts < start + dur - rough / 2; ts += step) {
        const digits = clamp(9 - Math.floor(Math.log10(step)), 0, 9);
        append(this.ruler, "span", "", `${(ts / 1e9).toFixed(digits)} s`).style.left = `${(100 * (ts - start)) / dur}%`;
      }
    }
  }

  const distance = (piece, ts) => Math.max(0, piece.ts - ts, ts - piece.ts - piece.dur);
  const nearest = (pieces, ts) => pieces.reduce((best, piece) => (distance(piece, ts) < distance(best, ts) ? piece : best));

  // Timeline is the panels of one finding. They zoom and pan together, so that they stay on one scale.
  class Timeline {
    constructor(host) {
      const { texts, moments } = JSON.parse(host.querySelector("script").textContent);
      this.whole = moments[0].dur;
      const head = append(host, "div", "head");
      const legend = append(head, "p", "legend");
      for (const [text, ariaLabel, onclick] of [
        ["+", "Zoom in", () => this.zoom(0.5)], ["−", "Zoom out", () => this.zoom(2)], ["All", "Show all", () => this.show(0, this.whole)],
      ]) Object.assign(append(head, "button", "", text), { type: "button", ariaLabel, onclick });
      const panels = append(host, "div", "moments");
      this.panels = moments.map((moment) => new Panel(panels, moment, texts));
      // The reading comes last, so that a long name can make it grow without moving the slices.
      this.readout = Object.assign(append(host, "div", "told"), { role: "status" });
      for (const [className, text] of Object.entries({
        cause: "the cause", running: "running", runnable: "runnable", sleeping: "asleep", io: "blocked on IO", blocked: "uninterruptible",
        unknown: "unknown", deadline: "a frame's deadline",
      })) if (panels.querySelector(`.${className}`)) append(legend, "span", className, text);
      for (const panel of this.panels) this.listen(panel);
      this.show(0, this.whole);
      this.tell();
    }

    show(from, dur) {
      dur = clamp(dur, NARROWEST_VIEW, this.whole);
      this.view = { from: clamp(from, 0, this.whole - dur), dur };
      for (const panel of this.panels) panel.show(this.view);
    }

    // zoom keeps one time in its place: by default the chosen piece, if it is in view.
    zoom(factor, around) {
      const { from, dur } = this.view;
      around ??= this.chosen && !this.chosen.element.hidden ? clamp(this.chosen.ts + this.chosen.dur / 2, from, from + dur) : from + dur / 2;
      const next = clamp(dur * factor, NARROWEST_VIEW, this.whole);
      this.show(around - ((around - from) * next) / dur, next);
    }

    pan(share) {
      this.show(this.view.from + share * this.view.dur, this.view.dur);
    }

    fit(piece) {
      const margin = Math.max(piece.dur / 10, piece.dur ? 0 : this.view.dur / 8);
      this.show(piece.ts - margin, piece.dur + 2 * margin);
    }

    // lead shows the place of a tree's part, and makes it what is read until a slice is chosen.
    lead({ name, lane, ts, dur }) {
      const [panel] = this.panels;
      this.led = Object.assign(panel.mark(lane, ts, dur), { name, detail: "its longest occasion here" });
      this.choose(undefined);
      this.show(ts - dur, 3 * dur);
      panel.grid.focus({ preventScroll: true });
      this.led.element.scrollIntoView({ block: "center" });
    }

    tell(piece = this.chosen ?? this.led) {
      this.readout.replaceChildren();
      append(this.readout, "b", "", piece?.name ?? "");
      append(this.readout, "span", "", !piece ? "Point at a slice, tap it or use the arrow keys. Drag to pan; pinch, double-click or Ctrl+scroll to zoom." : [
        piece.dur && duration(piece.dur), `at ${((piece.panel.moment.start + piece.ts) / 1e9).toFixed(piece.dur < 1e6 ? 6 : 4)} s`, piece.lane, piece.detail,
      ].filter(Boolean).join(" · "));
    }

    choose(piece) {
      this.chosen?.element.classList.remove("chosen");
      this.chosen = piece;
      piece?.element.classList.add("chosen");
      this.tell();
    }

    listen(panel) {
      const { grid } = panel;
      const timeAt = (x) => this.view.from + ((x - grid.getBoundingClientRect().left) * this.view.dur) / grid.clientWidth;
      const pieceAt = ({ clientX, clientY, pointerType }) => {
        const pieces = document.elementFromPoint(clientX, clientY)?.closest(".row")?.pieces;
        const reach = ((pointerType === "touch" ? 14 : 4) * this.view.dur) / grid.clientWidth;
        const piece = pieces && nearest(pieces, timeAt(clientX));
        return piece && distance(piece, timeAt(clientX)) <= reach ? piece : undefined;
      };
      const held = new Map();
      let travelled = 0;
      grid.addEventListener("pointerdown", (event) => {
        if (held.size === 0) travelled = 0;
        held.set(event.pointerId, event.clientX);
        grid.setPointerCapture(event.pointerId);
      });
      grid.addEventListener("pointermove", (event) => {
        if (!held.has(event.pointerId)) return this.tell(pieceAt(event));
        const before = held.get(event.pointerId);
        const other = [...held].find(([id]) => id !== event.pointerId)?.[1];
        held.set(event.pointerId, event.clientX);
        travelled += Math.abs(event.clientX - before);
        if (other === undefined) this.pan((before - event.clientX) / grid.clientWidth);
        else this.zoom(Math.max(20, Math.abs(before - other)) / Math.max(20, Math.abs(event.clientX - other)), timeAt(other));
      });
      grid.addEventListener("pointerup", (event) => held.delete(event.pointerId) && travelled < 6 && this.choose(pieceAt(event)));
      grid.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
      grid.addEventListener("pointerleave", () => this.tell());
      grid.addEventListener("dblclick", (event) => (this.chosen ? this.fit(this.chosen) : this.zoom(0.5, timeAt(event.clientX))));
      // A plain scroll is left to the page.
      grid.addEventListener("wheel", (event) => {
        if (event.ctrlKey || event.metaKey) this.zoom(2 ** clamp(event.deltaY / 100, -1, 1), timeAt(event.clientX));
        else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / grid.clientWidth);
        else return;
        event.preventDefault();
      }, { passive: false });
      grid.addEventListener("keydown", (event) => this.press(panel, event));
    }

    press(panel, event) {
      const [zoomIn, zoomOut] = [() => this.zoom(0.5), () => this.zoom(2)];
      const action = {
        ArrowLeft: () => this.step(panel, 0, -1), ArrowRight: () => this.step(panel, 0, 1),
        ArrowUp: () => this.step(panel, -1, 0), ArrowDown: () => this.step(panel, 1, 0),
        "+": zoomIn, "=": zoomIn, w: zoomIn, "-": zoomOut, s: zoomOut, a: () => this.pan(-0.2), d: () => this.pan(0.2),
        Enter: () => this.chosen && this.fit(this.chosen), Escape: () => this.show(0, this.whole),
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    }

    // step chooses a neighbour. The first key chooses the longest piece of the cause.
    step(panel, down, right) {
      const now = this.chosen?.panel === panel && this.chosen;
      const causes = panel.rows.flat().filter((piece) => piece.element.matches(".cause")).sort((a, b) => b.dur - a.dur);
      const row = now && panel.rows[now.row + down];
      const middle = now && clamp(now.ts + now.dur / 2, this.view.from, this.view.from + this.view.dur);
      const next = !now ? causes[0] ?? panel.rows[0]?.[0] : down ? row && nearest(row, middle) : row[row.indexOf(now) + right];
      if (!next) return;
      this.choose(next);
      if (next.element.hidden) this.show(next.ts - this.view.dur / 2, this.view.dur);
      next.element.scrollIntoView({ block: "nearest" });
    }
  }

  // A timeline can have thousands of pieces, so it is drawn once it can be seen. A picture shows one at a time.
  for (const host of document.querySelectorAll(".timeline")) {
    const details = host.closest("details");
    const draw = () => { if (!host.hidden && (details?.open ?? true)) host.timeline ??= new Timeline(host); };
    details?.addEventListener("toggle", draw);
    addEventListener("beforeprint", draw);
    host.addEventListener("reveal", ({ detail }) => {
      for (const other of host.parentElement.querySelectorAll(".timeline")) other.hidden = other !== host;
      draw();
      if (detail) host.timeline.lead(detail);
    });
    draw();
  }
}
