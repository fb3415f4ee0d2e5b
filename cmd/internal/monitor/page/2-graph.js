const box = { width: 176, height: 38, across: 200, down: 68, characters: 24 };

/**
 * Puts each step a row below its lowest input, and as nearly under its first as there is room.
 * @param {Step[]} steps each after its inputs
 */
function layOut(steps) {
  /** @type {{row: number, column: number}[]} */
  const places = [];
  const taken = new Set();
  for (const step of steps) {
    const inputs = (step.inputs ?? []).map((edge) => places[edge.from]);
    const row = Math.max(-1, ...inputs.map((input) => input.row)) + 1;
    let column = inputs.length ? inputs[0].column : 0;
    while (taken.has(`${row},${column}`)) column++;
    taken.add(`${row},${column}`);
    places.push({ row, column });
    // An edge that passes rows keeps its lane free.
    for (const input of inputs) {
      for (let passed = input.row + 1; passed < row; passed++) taken.add(`${passed},${input.column}`);
    }
  }
  return places.map(({ row, column }) => ({ x: 1 + column * box.across, y: 1 + row * box.down }));
}

/** @param {string} text */
function clip(text) {
  const letters = [...text];
  return letters.length > box.characters ? `${letters.slice(0, box.characters - 1).join("")}…` : text;
}

/**
 * Draws a batch group once, and returns what brings its numbers up to date.
 * @param {Group} group
 * @returns {(now: Group, before: Group, seconds: number) => void}
 */
function drawGroup(group) {
  const places = layOut(group.steps);
  const edges = group.steps.flatMap((step, i) =>
    (step.inputs ?? []).map((edge, side) => {
      // An edge between columns meets the left box near its right end, clear of the labels.
      const [source, target] = [places[edge.from], places[i]];
      const from = { x: source.x + (source.x < target.x ? box.width - 12 : 24), y: source.y + box.height };
      const to = { x: target.x + (target.x < source.x ? box.width - 12 : 24), y: target.y };
      const turn = to.y - (box.down - box.height);
      const path = svg("path", { class: "edge", d: `M${from.x},${from.y} V${turn} C${from.x},${to.y - 8} ${to.x},${turn + 8} ${to.x},${to.y}` });
      const at = side > 0 ? { x: from.x, y: from.y + 19 } : { x: to.x, y: to.y - 11 };
      return { ...edge, path, label: svg("text", { class: "rate", x: at.x + 8, y: at.y }) };
    }),
  );
  const boxes = group.steps.map((step, i) =>
    svg("g", { transform: `translate(${places[i].x},${places[i].y})` },
      svg("title", {}, `${step.title}\n${step.where}`),
      svg("rect", { class: step.role, width: box.width, height: box.height, rx: 6 }),
      svg("text", { class: "title", x: 10, y: 16 }, clip(step.title)),
      svg("text", { x: 10, y: 30 }, clip(step.detail))),
  );
  const size = { width: Math.max(...places.map((p) => p.x)) + box.width + 1, height: Math.max(...places.map((p) => p.y)) + box.height + 1 };
  const heading = html("h3", {});
  byId("groups").append(html("div", {}, heading, svg("svg", size, ...edges.map((e) => e.path), ...boxes, ...edges.map((e) => e.label))));

  return (now, before, seconds) => {
    heading.textContent = now.kind === "batch" ? `${now.id} · txid ${whole(now.txid)}` : `${now.id} · ${now.kind}`;
    for (const edge of edges) {
      const rows = now.steps[edge.from].rows;
      const rate = seconds > 0 ? Math.max(0, (rows ?? 0) - (before.steps[edge.from].rows ?? 0)) / seconds : 0;
      edge.label.textContent = clip([rows === null ? "" : `${compact(rate)}/s`, edge.grouping].filter(Boolean).join(" · "));
      edge.path.classList.toggle("busy", rate > 0);
    }
  };
}
