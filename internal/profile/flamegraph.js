// Draws each .flame element from the JSON inside it (flameData in flamegraph.go).
// Names reach the page only through textContent.
document.querySelectorAll(".flame").forEach((host) => {
  "use strict";
  const ROW = 19;
  const MIN_PIXELS = 3;
  const KINDS = { app: "App", java: "Java", native: "Native", kernel: "Kernel" };
  const CHANGES = { more: "Grew", plain: "Unchanged", less: "Shrank" };

  const data = JSON.parse(host.querySelector("script").textContent);
  const functions = data.functions.map(([name, library, kind]) => ({ name, library, kind, matches: false }));
  const root = buildTree();
  const hasKinds = functions.some((f) => f.kind);
  let zoomed = root;
  let current = root;
  let drawn = new Map();

  const head = add(host, "div", "flame-head");
  const tools = add(head, "div", "flame-tools");
  const search = Object.assign(add(tools, "input"), {
    type: "search", placeholder: "Search: text or regular expression", ariaLabel: "Search frames",
  });
  const reset = Object.assign(add(tools, "button", "", "Reset zoom"), { type: "button" });
  const matched = Object.assign(add(tools, "span", "flame-matched"), { role: "status" });
  const legend = add(tools, "span", "flame-legend");
  const detail = add(head, "div", "flame-detail");
  const [detailName, detailCost] = [add(detail, "div"), add(detail, "div")];
  const frames = Object.assign(add(host, "div", "flame-frames"), {
    tabIndex: 0, ariaLabel: "Flame graph. Arrow keys move, Enter zooms, Escape resets.",
  });
  add(host, "p", "flame-note", [
    "Callers are above their callees, the widest first. Click a frame to zoom.",
    data.difference ? "Each stack is as wide as the larger of its two values." : "",
    data.folded ? `${data.folded.toLocaleString("en")} narrow frames are left out to keep this file small.` : "",
  ].join(" "));

  for (const [key, label] of Object.entries(data.difference ? CHANGES : KINDS)) {
    if (data.difference || functions.some((f) => f.kind === key)) add(legend, "span", "flame-" + key, label);
  }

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
    return `${data.unit === "ms" ? number(value / 1e6, signed, 3) : number(value, signed)} ${data.unit}`;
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
    let rows = 0;
    drawn = new Map();
    const place = (node, left, width) => {
      const element = add(elements, "div", "flame-frame", width > 28 ? node.fn.name : "");
      Object.assign(element.style, { left: `${left}px`, top: `${node.depth * ROW}px`, width: `${Math.max(width - 1, 1)}px` });
      paint(element, node);
      element.classList.toggle("flame-match", node.fn.matches);
      element.classList.toggle("flame-caller", node.depth < zoomed.depth);
      element.classList.toggle("flame-current", node === current);
      drawn.set(element, node);
      rows = Math.max(rows, node.depth + 1);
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
    frames.replaceChildren(elements);
    frames.style.height = `${rows * ROW}px`;
    reset.disabled = zoomed === root;
    describe(current);
  }

  function zoom(node) {
    zoomed = current = node;
    draw();
  }

  // The text matches as typed or as a regular expression, since C++ names are full of operators.
  function matcher(text) {
    const contains = (name) => name.toLowerCase().includes(text.toLowerCase());
    try {
      const pattern = new RegExp(text, "i");
      return (name) => contains(name) || pattern.test(name);
    } catch {
      return contains;
    }
  }

  // A match inside another, as in recursion, is not counted again.
  function matchedCost() {
    let sum = 0;
    for (const pending = [root]; pending.length;) {
      const node = pending.pop();
      if (node.fn.matches) sum += node.total;
      else for (const child of node.children) pending.push(child);
    }
    return sum;
  }

  search.addEventListener("input", () => {
    const test = matcher(search.value);
    for (const f of functions) f.matches = search.value !== "" && f !== root.fn && (test(f.name) || test(f.library));
    frames.classList.toggle("flame-searching", search.value !== "");
    matched.textContent = !search.value ? "" : functions.some((f) => f.matches) ? `Matches: ${cost(matchedCost())}` : "No match";
    draw();
  });
  reset.addEventListener("click", () => zoom(root));
  frames.addEventListener("click", (event) => drawn.has(event.target) && zoom(drawn.get(event.target)));
  frames.addEventListener("mouseover", (event) => drawn.has(event.target) && describe(drawn.get(event.target)));
  frames.addEventListener("mouseleave", () => describe(current));
  frames.addEventListener("keydown", (event) => {
    const siblings = current.parent?.children ?? [];
    const index = siblings.indexOf(current.standsIn ? current.children[0] : current);
    const moves = {
      ArrowUp: current.parent, ArrowDown: current.children[0], ArrowLeft: siblings[index - 1], ArrowRight: siblings[index + 1],
      Enter: current, Escape: root,
    };
    if (!Object.hasOwn(moves, event.key)) return;
    event.preventDefault();
    current = moves[event.key] ?? current;
    if (!event.key.startsWith("Arrow") || ![...drawn.values()].includes(current)) zoomed = current;
    draw();
  });

  // Only a change of width needs a new drawing, and drawing itself changes the height.
  let drawnWidth = frames.clientWidth;
  new ResizeObserver(() => {
    if (frames.clientWidth === drawnWidth) return;
    drawnWidth = frames.clientWidth;
    requestAnimationFrame(draw);
  }).observe(frames);
  draw();
});
