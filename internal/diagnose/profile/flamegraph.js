// Draws each .flame element from the JSON inside it (flameData in flamegraph.go).
// Names reach the page only through textContent.
document.querySelectorAll(".flame").forEach((host) => {
  "use strict";
  const ROW = 19;
  const MIN_PIXELS = 3;
  const KINDS = { app: "App", java: "Java", native: "Native", kernel: "Kernel" };
  const CHANGES = { more: "Grew", plain: "Unchanged", less: "Shrank" };

  const data = JSON.parse(host.querySelector("script").textContent);
  const functions = data.functions.map(([name, library, kind], i) => ({ name, library, kind, total: data.totals[i], matches: false }));
  const root = buildTree();
  const hasKinds = functions.some((f) => f.kind);
  let zoomed = root;
  let current = root;
  // rows has what is drawn at each depth, from left to right.
  let rows = [];
  let matches = [];

  const head = add(host, "div", "flame-head");
  const tools = add(head, "div", "flame-tools");
  const search = Object.assign(add(tools, "input"), {
    type: "search", placeholder: "Search: text, or /regular expression/", ariaLabel: "Search frames",
  });
  const next = Object.assign(add(tools, "button", "flame-next", "Next match"), { type: "button", disabled: true });
  const reset = Object.assign(add(tools, "button", "flame-reset", "Reset zoom"), { type: "button" });
  const matched = Object.assign(add(tools, "span", "flame-matched"), { role: "status" });
  const legend = add(tools, "span", "flame-legend");
  const view = add(host, "div", "flame-view");
  const frames = Object.assign(add(view, "div", "flame-frames"), {
    tabIndex: 0, ariaLabel: "Flame graph. Arrow keys move, Enter zooms, Escape resets.",
  });
  // The reading comes after the frames, so that a long name can make it grow without moving them.
  const detail = Object.assign(add(host, "div", "flame-detail"), { role: "status" });
  const [detailName, detailCost] = [add(detail, "div"), add(detail, "div")];
  add(host, "p", "flame-note", [
    "Callers are above their callees, the widest first. Click a frame to zoom.",
    data.difference ? "Each stack is as wide as the larger of its two values." : "",
    data.folded ? `${data.folded.toLocaleString("en")} narrow frames are left out to keep this file small.` : "",
  ].join(" "));

  for (const [key, label] of Object.entries(data.difference ? CHANGES : KINDS)) {
    if (data.difference || functions.some((f) => f.kind === key)) add(legend, "span", "flame-" + key, label);
  }

  listHottest();

  function add(parent, tag, className = "", text = "") {
    return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
  }

  function buildTree() {
    const path = [];
    for (const [depth, id, width, total, self, calls, baseTotal = 0, baseSelf = 0, baseCalls = 0] of data.frames) {
      const parent = path[depth - 1];
      const sibling = parent?.children.at(-1);
      const start = sibling ? sibling.start + sibling.width : parent?.start ?? 0;
      path[depth] = {
        fn: functions[id], parent, children: [], depth, start, width, value: total, base: baseTotal,
        total: total - baseTotal, self: self - baseSelf, calls: calls - baseCalls,
      };
      parent?.children.push(path[depth]);
    }
    return path[0];
  }

  function number(value, signed, digits = 0) {
    return value.toLocaleString("en", { maximumFractionDigits: digits, signDisplay: signed ? "exceptZero" : "auto" });
  }

  function amount(value, signed) {
    if (data.unit === "ms") return `${number(value / 1e6, signed, 3)} ms`;
    return `${number(value, signed)} ${Math.abs(value) === 1 ? data.unit.replace(/s$/, "") : data.unit}`;
  }

  function cost(value) {
    return `${amount(value, data.difference)} (${number(100 * value / (data.whole || 1), data.difference, 2)}%)`;
  }

  function describe(node) {
    detailName.textContent = node.fn.name;
    detailCost.textContent = [
      `total ${cost(node.total)}`,
      data.difference && `from ${amount(node.base)} to ${amount(node.value)}`,
      `self ${cost(node.self)}`,
      data.calls && node.calls && `${number(node.calls, data.difference)} ${node.calls === 1 ? "call" : "calls"}`,
      node.fn.library,
    ].filter(Boolean).join("  ·  ");
  }

  // Each leads to the widest of its frames, and marks them all.
  function listHottest() {
    const list = Object.assign(add(host, "details", "flame-hottest"), { open: !host.closest("figure") });
    add(list, "summary", "", data.difference ? "The functions whose own cost changed most" : "The hottest functions, by their own cost");
    for (const [id, self] of data.hottest ?? []) {
      const fn = functions[id];
      const row = Object.assign(add(list, "button"), { type: "button" });
      add(row, "b", "", fn.name);
      add(row, "span", "", [`self ${cost(self)}`, `total ${cost(fn.total)}`, fn.library].filter(Boolean).join("  ·  "));
      row.addEventListener("click", () => {
        search.value = fn.name;
        mark((other) => other === fn);
        showNextMatch();
        frames.focus({ preventScroll: true });
        head.scrollIntoView({ block: "nearest" });
      });
    }
  }

  function hash(text) {
    let sum = 0;
    for (let i = 0; i < text.length; i++) sum = (sum * 31 + text.charCodeAt(i)) >>> 0;
    return sum;
  }

  function paint(element, node) {
    if (node.standsIn) {
      element.classList.add("flame-plain", "flame-narrow");
    } else if (data.difference) {
      element.classList.add(node.total > 0 ? "flame-more" : node.total < 0 ? "flame-less" : "flame-plain");
      if (node.total) element.style.setProperty("--strength", 0.15 + 1.15 * Math.abs(node.total) / node.width);
    } else if (hasKinds || node === root || !node.calls) {
      element.classList.add("flame-" + (node.fn.kind || "plain"));
      element.style.setProperty("--shade", `${hash(node.fn.name) % 7 - 3}%`);
    } else {
      // Purple is kept for matches.
      element.style.setProperty("--hue", hash(node.fn.name) % 230);
      element.style.setProperty("--strength", 0.8);
    }
  }

  // together stands in for neighbours too narrow to draw, which may add up to much.
  function together(nodes) {
    if (nodes.length === 1) return nodes[0];
    const sum = (key) => nodes.reduce((total, node) => total + node[key], 0);
    const { parent, depth, start } = nodes[0];
    return {
      fn: { name: `${number(nodes.length)} narrow frames`, matches: nodes.some((node) => node.fn.matches) },
      standsIn: true, parent, depth, start, children: nodes,
      ...Object.fromEntries(["width", "value", "base", "total", "self", "calls"].map((key) => [key, sum(key)])),
    };
  }

  function draw() {
    const scale = frames.clientWidth / (zoomed.width || 1);
    const elements = document.createDocumentFragment();
    rows = [];
    const place = (node, left, width) => {
      const element = add(elements, "div", "flame-frame", width > 28 ? node.fn.name : "");
      Object.assign(element.style, { left: `${left}px`, top: `${node.depth * ROW}px`, width: `${Math.max(width - 1, 1)}px` });
      paint(element, node);
      element.classList.toggle("flame-match", node.fn.matches);
      element.classList.toggle("flame-caller", node.depth < zoomed.depth);
      (rows[node.depth] ??= []).push({ node, element, left, right: left + width });
    };
    for (let node = zoomed.standsIn ? zoomed.parent : zoomed; node; node = node.parent) place(node, 0, frames.clientWidth);
    for (const pending = [zoomed]; pending.length;) {
      const parent = pending.pop();
      const narrow = parent.children.filter((node) => node.width * scale < MIN_PIXELS);
      const wide = parent.children.slice(0, parent.children.length - narrow.length);
      for (const node of narrow.length ? [...wide, together(narrow)] : wide) {
        if (node.width * scale < 1) continue;
        place(node, (node.start - zoomed.start) * scale, node.width * scale);
        if (!node.standsIn) pending.push(node);
      }
    }
    for (const row of rows) row.sort((a, b) => a.left - b.left);
    frames.replaceChildren(elements);
    frames.style.height = `${rows.length * ROW}px`;
    reset.disabled = zoomed === root;
    select(drawnAs(current)?.node ?? rows[zoomed.depth - (zoomed.standsIn ? 1 : 0)][0].node);
    tellMatches();
  }

  const drawnAs = (node) => rows[node.depth]?.find((each) => each.node === node);

  function select(node) {
    current = node;
    frames.querySelector(".flame-current")?.classList.remove("flame-current");
    drawnAs(node).element.classList.add("flame-current");
    describe(node);
  }

  // frameAt goes by place rather than by element, so the gaps between frames count as theirs.
  function frameAt({ clientX, clientY }) {
    const box = frames.getBoundingClientRect();
    const x = clientX - box.left;
    return rows[Math.floor((clientY - box.top) / ROW)]?.find(({ left, right }) => left <= x && x < right)?.node;
  }

  // The arrow keys go from one drawn frame to another, and never change the zoom.
  function press(event) {
    const row = rows[current.depth];
    const index = row.findIndex(({ node }) => node === current);
    const moves = {
      ArrowUp: current.parent, ArrowDown: rows[current.depth + 1]?.find(({ node }) => node.parent === current)?.node,
      ArrowLeft: row[index - 1]?.node, ArrowRight: row[index + 1]?.node,
    };
    if (event.key === "Enter" || event.key === "Escape") zoom(event.key === "Enter" ? current : root);
    else if (Object.hasOwn(moves, event.key)) select(moves[event.key] ?? current);
    else return;
    event.preventDefault();
    reveal(current);
  }

  // reveal scrolls a frame into view, with a few of its callers above it.
  function reveal(node, callers = 2) {
    const top = node.depth * ROW;
    if (top < view.scrollTop + ROW || top + 4 * ROW > view.scrollTop + view.clientHeight) view.scrollTop = top - callers * ROW;
  }

  function zoom(node) {
    zoomed = current = node;
    draw();
    reveal(node);
  }

  // outermost lists the frames under one that pass a test, without those inside them, the widest first.
  function outermost(top, test) {
    const found = [];
    for (const pending = [top]; pending.length;) {
      const node = pending.pop();
      if (!node.standsIn && test(node.fn)) found.push(node);
      else for (const child of node.children) pending.push(child);
    }
    return found.sort((a, b) => b.width - a.width || a.start - b.start);
  }

  // Names are full of brackets and operators, so only text between slashes is a regular expression.
  function matcher(text) {
    try {
      const pattern = new RegExp(/^\/(.+)\/$/.exec(text)[1], "i");
      return (name) => pattern.test(name);
    } catch {
      return (name) => text !== "" && name.toLowerCase().includes(text.toLowerCase());
    }
  }

  // wholeCost also counts the frames that are left out, whose cost is known for one function or one library.
  function wholeCost(ofFrames) {
    if (!data.folded) return cost(ofFrames);
    const test = matcher(search.value);
    const libraries = Object.keys(data.libraries).filter(test);
    const totals = functions.filter((f) => f.matches && !libraries.includes(f.library)).map((f) => f.total);
    totals.push(...libraries.map((library) => data.libraries[library]));
    if (totals.length === 1) return cost(totals[0]);
    return data.difference ? `${cost(ofFrames)} in the frames shown` : `at least ${cost(totals.reduce((a, b) => Math.max(a, b), ofFrames))}`;
  }

  function tellMatches() {
    const sum = (nodes) => nodes.reduce((total, node) => total + node.total, 0);
    next.disabled = matches.length === 0;
    if (!functions.some((f) => f.matches)) {
      matched.textContent = search.value && (data.folded ? "No match, unless in a narrow frame that is left out" : "No match");
      return;
    }
    matched.textContent = `Matches: ${wholeCost(sum(matches))}`;
    if (matches.length === 0) matched.textContent += ", all in frames that are left out";
    else if (zoomed !== root) matched.textContent = `In this zoom: ${cost(sum(outermost(zoomed, (f) => f.matches)))}. ${matched.textContent} in all`;
  }

  const showNextMatch = () => matches.length > 0 && zoom(matches[(matches.indexOf(zoomed) + 1) % matches.length]);

  function mark(test) {
    for (const f of functions) f.matches = f !== root.fn && test(f);
    matches = outermost(root, (f) => f.matches);
    frames.classList.toggle("flame-searching", search.value !== "");
    draw();
    if (matches.length > 0) reveal(matches[0]);
  }

  search.addEventListener("input", () => {
    const test = matcher(search.value);
    mark((f) => test(f.name) || test(f.library));
  });
  search.addEventListener("keydown", (event) => event.key === "Enter" && showNextMatch());
  next.addEventListener("click", showNextMatch);
  reset.addEventListener("click", () => zoom(root));
  frames.addEventListener("click", (event) => frameAt(event) && zoom(frameAt(event)));
  // A browser also sends a move when frames scroll under a pointer at rest, which must not displace the keyboard's reading.
  let pointer = "";
  frames.addEventListener("pointermove", (event) => {
    if (pointer !== `${event.clientX} ${event.clientY}`) describe(frameAt(event) ?? current);
    pointer = `${event.clientX} ${event.clientY}`;
  });
  frames.addEventListener("pointerleave", () => describe(current));
  frames.addEventListener("keydown", press);

  // Only a change of width needs a new drawing, and drawing itself changes the height.
  let drawnWidth = frames.clientWidth;
  new ResizeObserver(() => {
    if (frames.clientWidth === drawnWidth) return;
    drawnWidth = frames.clientWidth;
    requestAnimationFrame(draw);
  }).observe(frames);
  draw();
  // The app's own code can lie below dozens of the platform's frames.
  const [own] = outermost(root, (f) => f.kind === "app");
  if (own) reveal(own, 6);
});
