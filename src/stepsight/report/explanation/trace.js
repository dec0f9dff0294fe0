// Draws the edges of one entity or one box. Of a chain of temporal edges, only those between neighbours are drawn.
for (const graph of document.querySelectorAll(".graph")) {
  const all = (selector) => [...graph.querySelectorAll(selector)];
  const canvas = graph.querySelector(".edges");
  const card = (node) => node.closest("article");
  const same = (a, b) => a.dataset.same.split(" ").includes(b.dataset.box);
  const names = (box) => box.dataset.entities.split("\n");
  let picked = graph.querySelector("[data-entity]");

  function link(from, to, kind) {
    const origin = canvas.getBoundingClientRect();
    const [[x1, y1], [x2, y2]] = [from, to].map((node) => {
      const area = (node.querySelector("rect") ?? node).getClientRects()[0];
      const y = node.matches("mark") || kind ? area.top : area.bottom;
      return [area.left + area.width / 2 - origin.left, y - origin.top];
    });
    const path = canvas.appendChild(document.createElementNS(canvas.namespaceURI, "path"));
    path.setAttribute("d", `M${x1},${y1} Q${(x1 + x2) / 2},${(y1 + y2) / 2 - (kind ? 36 : 0)} ${x2},${y2}`);
    path.setAttribute("class", kind ?? "");
  }

  function draw() {
    canvas.replaceChildren();
    all(".traced").forEach((node) => node.classList.remove("traced"));
    if (!picked || !graph.checkVisibility()) return;
    const entity = picked.dataset.entity ?? names(picked)[0];
    const named = all("[data-entity]").filter((node) => node.dataset.entity === entity);
    const boxes = all(".box").filter((box) =>
      entity ? names(box).includes(entity) : box === picked || same(picked, box));
    for (const box of all(".box")) {
      box.querySelector("text").textContent = (boxes.includes(box) && entity) || names(box)[0];
    }
    graph.style.setProperty("--traced", picked.style.getPropertyValue("--hue"));
    [...named, ...boxes].forEach((node) => node.classList.add("traced"));

    const marks = [...Map.groupBy(named.filter(card), card).values()].map((own) => own[0]);
    marks.slice(1).forEach((mark, n) => link(marks[n], mark, "temporal"));
    boxes.forEach((box, n) => {
      const next = boxes.slice(n + 1).find((later) => same(box, later));
      if (next) link(box, next, "temporal");
      const cards = all("article");
      const away = (mark) => Math.abs(cards.indexOf(card(mark)) - cards.indexOf(card(box)));
      const [mark] = marks.toSorted((a, b) => away(a) - away(b));
      if (mark) link(box, mark);
    });
  }

  graph.addEventListener("click", (event) => {
    picked = event.target.closest("[data-entity], .box");
    draw();
  });
  graph.closest("details")?.addEventListener("toggle", draw);
  new ResizeObserver(draw).observe(graph);
}
