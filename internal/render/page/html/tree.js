// Has each bar of a tree lead to its place in a timeline (branch in picture.go).
for (const tree of document.querySelectorAll(".tree:has([data-place])")) {
  const hosts = [...tree.parentElement.querySelectorAll(".timeline")];

  const lead = (bar) => {
    const [index, lane, ts, dur] = bar.dataset.place.split(" ").map(Number);
    tree.querySelector(".chosen")?.classList.remove("chosen");
    bar.parentElement.classList.add("chosen");
    hosts[index].dispatchEvent(new CustomEvent("reveal", { detail: { name: bar.parentElement.firstChild.textContent, lane, ts, dur } }));
  };

  for (const bar of tree.querySelectorAll("[data-place]")) {
    Object.assign(bar, { role: "button", tabIndex: 0, title: "Show it in the timeline" });
  }
  // The label of a branch with parts unfolds them. That of any other leads on, as its bar does.
  tree.addEventListener("click", (event) => {
    const bar = event.target.closest("[data-place]") ?? event.target.closest("div.branch")?.querySelector("[data-place]");
    if (!bar) return;
    event.preventDefault();
    lead(bar);
  });
  tree.addEventListener("keydown", (event) => {
    if (!event.target.dataset.place || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    lead(event.target);
  });
}
