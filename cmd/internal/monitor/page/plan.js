/**
 * Puts each step a row below its lowest input, and as nearly under its first as there is room.
 * @param {Step[]} steps each after its inputs
 */
function layOut(steps) {
  /** @type {{row: number, column: number}[]} */
  const places = [];
  for (const step of steps) {
    const inputs = (step.inputs ?? []).map((edge) => places[edge.from]);
    const row = Math.max(-1, ...inputs.map((input) => input.row)) + 1;
    let column = inputs.length ? inputs[0].column : 0;
    while (places.some((place) => place.row === row && place.column === column)) column++;
    places.push({ row, column });
  }
  return places;
}

/**
 * Returns the groups to draw. Any step can make dead letters, so their sink stands apart.
 * @param {Snapshot} snapshot
 * @returns {Group[]}
 */
function drawnGroups({ groups, dead_letter_sink: sink }) {
  return sink ? [...groups, { id: "on_error", kind: "bad rows of any step", txid: 0, batches: 0, steps: [sink] }] : groups;
}

/**
 * Returns a line for each of the edges that lead to a step.
 * @param {Step} step
 * @param {Group} now
 * @param {(from: number) => number} rateOf
 */
function edgeLabels(step, now, rateOf) {
  if (step.role === "side") return [`${whole(step.rows ?? 0)} so far`];
  return (step.inputs ?? []).map(({ from, grouping }, _, all) => {
    const source = now.steps[from];
    const name = all.length > 1 && (source.role === "spout" ? source.title : source.stream);
    return [name, source.rows !== null && `${compact(rateOf(from))}/s`, grouping].filter(Boolean).join(" · ");
  });
}

/**
 * Draws a batch group once, and returns what brings its figures up to date. The boxes are HTML,
 * so that long names wrap, and each has the labels of its edges in the grid's row above.
 * @param {Group} group
 * @returns {(now: Group, before: Group, seconds: number, shares: Map<Step, Share>) => void}
 */
function drawGroup(group) {
  const places = layOut(group.steps);
  const cells = group.steps.map((step, i) => {
    const [labels, share] = [html("div", { class: step.role === "side" && !step.inputs ? "rates from-any" : "rates" }), html("div", { class: "share" })];
    const box = html("div", { class: `step ${step.role}`, title: step.where }, html("strong", {}, wrapping(step.title)), wrapping(step.detail), share);
    labels.style.gridArea = `${2 * places[i].row + 1} / ${places[i].column + 1}`;
    box.style.gridArea = `${2 * places[i].row + 2} / ${places[i].column + 1}`;
    return { labels, box, share, row: places[i].row };
  });
  const edges = group.steps.flatMap((step, to) =>
    (step.inputs ?? []).map(({ from }) => ({ from, to, path: svg("path", { class: `edge ${step.role}` }) })),
  );
  const heading = html("h3", {});
  const grid = html("div", { class: "steps" }, svg("svg", {}, ...edges.map((edge) => edge.path)), ...cells.flatMap((cell) => [cell.labels, cell.box]));
  byId("groups").append(html("div", {}, heading, grid));
  const route = () => edges.forEach((edge) => edge.path.setAttribute("d", edgePath(cells[edge.from], cells[edge.to])));
  new ResizeObserver(route).observe(grid);

  return (now, before, seconds, shares) => {
    /** @param {number} i */
    const rateOf = (i) => (seconds > 0 ? ((now.steps[i].rows ?? 0) - (before.steps[i].rows ?? 0)) / seconds : 0);
    update(heading, [now.kind === "batch" ? `${now.id} · txid ${whole(now.txid)}` : `${now.id} · ${now.kind}`]);
    now.steps.forEach((step, i) => {
      update(cells[i].labels, edgeLabels(step, now, rateOf).map((label) => html("div", {}, wrapping(label))));
      showShare(cells[i].box, cells[i].share, shares.get(step));
    });
    for (const { from, to, path } of edges) path.classList.toggle("busy", rateOf(now.steps[to].role === "side" ? to : from) > 0);
    route();
  };
}

/** @typedef {{box: HTMLElement, labels: HTMLElement, row: number}} Cell */

/**
 * An edge turns just above its target's labels. One that passes rows runs beside their boxes.
 * @param {Cell} from
 * @param {Cell} to
 */
function edgePath(from, to) {
  const [inset, margin] = [16, 7];
  const { offsetLeft: left, offsetTop: top, offsetHeight: height } = from.box;
  const start = to.row > from.row + 1 ? `M${left},${top + height / 2} h${-margin}` : `M${left + inset},${top + height}`;
  return `${start} V${to.labels.offsetTop + margin} H${to.box.offsetLeft + inset} V${to.box.offsetTop}`;
}
