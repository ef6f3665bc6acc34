// Gives each chart a cursor that the pointer, a finger or the arrow keys move.
for (const chart of document.querySelectorAll(".chart")) {
  const names = JSON.parse(chart.dataset.names ?? "[]");
  const lines = [...chart.querySelectorAll("[data-readings]")].map((path) => {
    const { at, value } = JSON.parse(path.dataset.readings);
    return { name: path.dataset.name, at: at ?? [], values: value.split("|"), stems: path.classList.contains("stems") };
  });
  const bands = [...chart.querySelectorAll(".band")].map(({ style, dataset }) => (
    { from: parseFloat(style.left), to: parseFloat(style.left) + parseFloat(style.width), label: dataset.label }));
  const stops = [...new Set([...lines.flatMap((line) => line.at), ...bands.map((band) => band.from)])].sort((a, b) => a - b);
  const cursor = append(chart, "div", "cursor");
  const readout = Object.assign(append(chart, "div", "readout"), { role: "status" });
  let position = -1;

  // reading returns the level in force, or the tallest stem within reach.
  const reading = ({ at, values, stems }, reach) => {
    if (!stems) return position > at.at(-1) + reach ? undefined : values[at.findLastIndex((x) => x <= position)];
    return values.filter((_, i) => Math.abs(at[i] - position) <= reach).sort((a, b) => quantity(b) - quantity(a))[0];
  };

  const show = (to, reach) => {
    position = clamp(to, 0, 100);
    const name = names[Math.min(Math.floor((position * names.length) / 100), names.length - 1)];
    readout.textContent = [
      name ?? `at ${((chart.dataset.seconds * position) / 100).toFixed(3)} s`,
      ...lines.filter((line) => reading(line, reach)).map((line) => `${line.name}: ${reading(line, reach)}`),
      ...bands.filter((band) => band.from - reach <= position && position <= band.to + reach).map((band) => band.label),
    ].slice(0, 10).join("\n");
    cursor.style.left = `${position}%`;
    chart.classList.add("reading");
    const box = chart.getBoundingClientRect();
    const x = box.left + (box.width * position) / 100;
    const beside = position > 55 ? x - 8 - readout.offsetWidth : x + 8;
    readout.style.left = `${clamp(beside, 4, document.documentElement.clientWidth - 4 - readout.offsetWidth) - box.left}px`;
  };

  const follow = (event) => {
    const box = chart.getBoundingClientRect();
    const reach = event.pointerType === "touch" ? 12 : 4;
    show((100 * (event.clientX - box.left)) / box.width, (100 * reach) / box.width);
  };
  const hide = () => chart.classList.remove("reading");

  chart.tabIndex = 0;
  chart.ariaLabel += ". The arrow keys read its values.";
  chart.addEventListener("pointerdown", follow);
  chart.addEventListener("pointermove", follow);
  // A finger leaves as soon as it is lifted, and has hidden the reading until then.
  chart.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && hide());
  chart.addEventListener("blur", hide);
  document.addEventListener("pointerdown", (event) => chart.contains(event.target) || hide());
  chart.addEventListener("keydown", (event) => {
    const far = event.shiftKey ? 5 : 0;
    const moves = {
      ArrowRight: stops.find((x) => x > position + far) ?? stops.at(-1), ArrowLeft: stops.findLast((x) => x < position - far) ?? stops[0],
      Home: stops[0], End: stops.at(-1),
    };
    if (event.key === "Escape") hide();
    if (moves[event.key] === undefined) return;
    event.preventDefault();
    show(moves[event.key], 0);
  });
}
