// Gives each chart a cursor that the pointer, a finger or the arrow keys move. A stem may lead somewhere.
for (const chart of document.querySelectorAll(".chart")) {
  const MOST_TAB_STOPS = 20;
  const names = JSON.parse(chart.dataset.names ?? "[]");
  const lines = [...chart.querySelectorAll("[data-readings]")].map((path) => {
    const { at, value } = JSON.parse(path.dataset.readings);
    return { name: path.dataset.name, at: at ?? [], values: value.split("|"), stems: path.classList.contains("stems") };
  });
  const bands = [...chart.querySelectorAll(".band")].map(({ style, dataset }) => (
    { from: parseFloat(style.left), to: parseFloat(style.left) + parseFloat(style.width), label: dataset.label }));
  const links = [...chart.querySelectorAll("a")].map((element) => ({ element, at: parseFloat(element.style.left), top: parseFloat(element.style.top) }));
  // A thing is read at its middle, since its edge may round into its neighbour.
  const stops = names.length > 0
    ? names.map((_, i) => (100 * (i + 0.5)) / names.length)
    : [...new Set([...lines.flatMap((line) => line.at), ...bands.map((band) => band.from)])].sort((a, b) => a - b);
  const cursor = append(chart, "div", "cursor");
  const readout = Object.assign(append(chart, "div", "readout"), { role: "status" });
  let position = -1;
  let link;

  // reading returns the level in force, or the tallest stem within reach.
  const reading = ({ at, values, stems }, reach) => {
    if (!stems) return position > at.at(-1) + reach ? undefined : values[at.findLastIndex((x) => x <= position)];
    return values.filter((_, i) => Math.abs(at[i] - position) <= reach).sort((a, b) => quantity(b) - quantity(a))[0];
  };

  const show = (to, reach, near = links.find(({ at }) => at === to)) => {
    link = near;
    position = link?.at ?? clamp(to, 0, 100);
    const name = names[Math.min(Math.floor((position * names.length) / 100), names.length - 1)];
    readout.textContent = (link ? [link.element.ariaLabel, "Click or press Enter for its tree and timeline"] : [
      name ?? `at ${((chart.dataset.seconds * position) / 100).toFixed(3)} s`,
      ...lines.filter((line) => reading(line, reach)).map((line) => `${line.name}: ${reading(line, reach)}`),
      ...bands.filter((band) => band.from - reach <= position && position <= band.to + reach).map((band) => band.label),
    ]).slice(0, 10).join("\n");
    cursor.style.left = `${position}%`;
    chart.classList.add("reading");
    chart.classList.toggle("leading", Boolean(link));
    const box = chart.getBoundingClientRect();
    const x = box.left + (box.width * position) / 100;
    const beside = position > 55 ? x - 8 - readout.offsetWidth : x + 8;
    readout.style.left = `${clamp(beside, 4, document.documentElement.clientWidth - 4 - readout.offsetWidth) - box.left}px`;
  };

  const follow = (event) => {
    const box = chart.getBoundingClientRect();
    const reach = event.pointerType === "touch" ? 12 : 4;
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    // Links can be a pixel apart, so the height tells them apart too.
    const across = ({ at }) => Math.abs((at * box.width) / 100 - x);
    const away = (each) => Math.hypot(across(each), ((each.top * box.height) / 100 - y) / 8);
    const [near = null] = links.filter((each) => across(each) <= reach).sort((a, b) => away(a) - away(b));
    show((100 * x) / box.width, (100 * reach) / box.width, near);
  };
  const hide = () => chart.classList.remove("reading");

  const press = (event) => {
    const far = event.shiftKey ? 5 : 0;
    const moves = {
      ArrowRight: stops.find((x) => x > position + far) ?? stops.at(-1), ArrowLeft: stops.findLast((x) => x < position - far) ?? stops[0],
      Home: stops[0], End: stops.at(-1),
    };
    const index = links.indexOf(link);
    const jumps = {
      ArrowDown: link ? links[index + 1] ?? link : links.find(({ at }) => at > position),
      ArrowUp: link ? links[index - 1] ?? link : links.findLast(({ at }) => at < position),
    };
    if (event.key === "Escape") hide();
    if (event.key === "Enter" && link) link.element.click();
    else if (jumps[event.key]) show(0, 0, jumps[event.key]);
    else if (moves[event.key] !== undefined) show(moves[event.key], 0);
    else return;
    event.preventDefault();
  };

  chart.tabIndex = 0;
  chart.ariaLabel += `. The arrow keys read its values${links.length > 0 ? "; up and down go from one marked bar to the next" : ""}.`;
  for (const each of links) {
    each.element.style.pointerEvents = "none"; // they overlap, so the chart chooses among them
    if (links.length > MOST_TAB_STOPS) each.element.tabIndex = -1;
    each.element.addEventListener("focus", () => each.element.matches(":focus-visible") && show(0, 0, each));
  }
  chart.addEventListener("pointerdown", follow);
  chart.addEventListener("pointermove", follow);
  chart.addEventListener("click", (event) => links.every(({ element }) => element !== event.target) && link?.element.click());
  // A finger leaves as soon as it is lifted, and has hidden the reading until then.
  chart.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && hide());
  chart.addEventListener("focusout", hide);
  document.addEventListener("pointerdown", (event) => chart.contains(event.target) || hide());
  chart.addEventListener("keydown", press);
}
