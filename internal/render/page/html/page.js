// The page reads without this. It adds sorting, links into what is folded, and a theme switch.
"use strict";

// quantity reads "1,204", "3.2 s" or "<0.1%". Text with no number sorts below all others.
function quantity(text) {
  const scales = { s: 1e3, kB: 1e3, MB: 1e6, GB: 1e9 };
  const match = /(-?[\d,]*\.?\d+) ?([A-Za-z]*)/.exec(text);
  return match ? Number(match[1].replaceAll(",", "")) * (scales[match[2]] ?? 1) : -Number.MAX_VALUE;
}

// Text from a trace reaches the page only through textContent.
function append(parent, tag, className = "", textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

{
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

  // A narrow screen shows each row as a card, whose cells need their own labels.
  for (const cell of document.querySelectorAll("td")) {
    cell.dataset.label = cell.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent;
  }

  // reveal unfolds the target of a link, and all around it.
  function reveal(hash) {
    const target = document.getElementById(hash.slice(1));
    if (!target) return;
    for (let details = target.closest("details"); details; details = details.parentElement.closest("details")) details.open = true;
    target.dispatchEvent(new Event("reveal"));
    target.scrollIntoView();
    target.querySelector(":scope > summary")?.focus({ preventScroll: true });
  }
  for (const event of ["load", "hashchange"]) addEventListener(event, () => reveal(location.hash));
  // A link to where the address is already changes nothing in it.
  addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && reveal(location.hash));

  // Paper has no way to unfold anything.
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const details of folded) details.open = true;
  });
  addEventListener("afterprint", () => folded.forEach((details) => { details.open = false; }));

  // A browser may deny a page its storage. The choice then lasts only until a reload.
  const [theme, root, KEY] = [document.getElementById("theme"), document.documentElement.dataset, "capture-theme"];
  function withStorage(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }
  root.theme = withStorage((storage) => storage.getItem(KEY)) ?? "";
  theme.hidden = false;
  theme.addEventListener("click", () => {
    const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = dark ? "light" : "dark";
    withStorage((storage) => storage.setItem(KEY, root.theme));
  });
}
