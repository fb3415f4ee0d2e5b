/** @param {Snapshot} now */
function showTotals(now) {
  /** @type {(name: string, figure: string, tone?: string) => HTMLElement} */
  const total = (name, figure, tone = "") => html("div", {}, html("dt", {}, name), html("dd", { class: tone }, figure));
  /** @type {(name: string, n: number) => HTMLElement} */
  const unwanted = (name, n) => total(name, whole(n), n > 0 ? "bad" : "");
  const keys = sum(now.states, (state) => state.keys);
  update(byId("totals"), [
    total("Rows", whole(sum(now.spouts, (spout) => spout.rows))),
    total("Batches", whole(sum(now.groups, (group) => group.batches))),
    total("Keys in states", now.states.some((state) => state.estimated) ? `about ${compact(keys)}` : whole(keys)),
    unwanted("Retries", now.retries),
    unwanted("Bad rows", now.skipped + now.dead_letters),
    unwanted("Late rows", now.late),
  ]);
}

/** @param {Spout} spout */
function lagOf(spout) {
  if (spout.lag_bytes === null) return "not known";
  return [spout.lag_bytes && bytes(spout.lag_bytes), spout.lag_records && counted(spout.lag_records, "record")].filter(Boolean).join(", ") || "0";
}

/** @param {Snapshot} now */
function showEnds(now) {
  /** @type {(name: string, role: string) => HTMLElement} */
  const named = (name, role) => html("span", { class: "name" }, wrapping(name), " ", html("small", {}, role));
  showTable("ends", [{ name: "name" }, { name: "rows", numeric: true }, { name: "behind by", numeric: true }], [
    ...now.spouts.map((s) => [named(s.name, s.watermark ? `spout, watermark ${s.watermark}` : "spout"), whole(s.rows), lagOf(s)]),
    ...now.sinks.map((s) => [named(s.name, "sink"), "", s.owed_bytes ? bytes(s.owed_bytes) : "0"]),
  ]);
}
