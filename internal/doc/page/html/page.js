// The page reads without this. It adds sorting, readings under the pointer, and a theme switch.
(() => {
  "use strict";

  const scales = { s: 1e3, kB: 1e3, MB: 1e6, GB: 1e9 };

  // quantity reads "1,204", "3.2 s" or "<0.1%". A cell with no number sorts below all others.
  function quantity(text) {
    const match = /(-?[\d,]*\.?\d+) ?([A-Za-z]*)/.exec(text);
    return match ? Number(match[1].replaceAll(",", "")) * (scales[match[2]] ?? 1) : -Number.MAX_VALUE;
  }

  function sortBy(header) {
    const body = header.closest("table").tBodies[0];
    const numeric = header.classList.contains("n");
    const descending = header.ariaSort ? header.ariaSort === "ascending" : numeric;
    const text = (row) => row.cells[header.cellIndex].textContent;
    const order = numeric
      ? (a, b) => quantity(text(a)) - quantity(text(b))
      : (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true });
    body.append(...[...body.rows].sort((a, b) => (descending ? order(b, a) : order(a, b))));
    for (const other of header.parentNode.cells) other.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
  }

  for (const header of document.querySelectorAll("th")) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => sortBy(header));
  }

  // reading returns a line's value at a position: the level in force, or the tallest stem nearby.
  function reading(path, position) {
    const { at, value } = JSON.parse(path.dataset.readings);
    const values = value.split("|");
    if (!path.classList.contains("stems")) {
      return position > at.at(-1) + 1 ? undefined : values[at.findLastIndex((x) => x <= position)];
    }
    return values.filter((_, i) => Math.abs(at[i] - position) < 0.4).sort((a, b) => quantity(b) - quantity(a))[0];
  }

  for (const chart of document.querySelectorAll(".chart")) {
    const cursor = document.createElement("div");
    const label = cursor.appendChild(document.createElement("div"));
    cursor.className = "cursor";
    chart.addEventListener("pointerleave", () => cursor.remove());
    chart.addEventListener("pointermove", (event) => {
      const box = chart.getBoundingClientRect();
      const position = Math.min(Math.max((100 * (event.clientX - box.left)) / box.width, 0), 100);
      const names = JSON.parse(chart.dataset.names ?? "[]");
      const name = names[Math.min(Math.floor((position * names.length) / 100), names.length - 1)];
      const lines = [name ?? `at ${((chart.dataset.seconds * position) / 100).toFixed(3)} s`];
      for (const path of chart.querySelectorAll("[data-readings]")) {
        const value = reading(path, position);
        if (value) lines.push(`${path.dataset.name}: ${value}`);
      }
      for (const band of chart.querySelectorAll(".band")) {
        const { left, right } = band.getBoundingClientRect();
        if (left - 2 <= event.clientX && event.clientX <= right + 2) lines.push(band.dataset.label);
      }
      label.textContent = lines.slice(0, 10).join("\n");
      cursor.style.left = `${position}%`;
      cursor.classList.toggle("flipped", position > 55);
      chart.append(cursor);
    });
  }

  const theme = document.getElementById("theme");
  theme.hidden = false;
  theme.addEventListener("click", () => {
    const root = document.documentElement.dataset;
    const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = dark ? "light" : "dark";
  });
})();
