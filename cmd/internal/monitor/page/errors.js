/** @param {Snapshot} now */
function showErrors(now) {
  /** @type {(at: string, ...text: (Node | string)[]) => HTMLElement} */
  const entry = (at, ...text) => html("li", {}, html("time", {}, clockTime(at)), " ", ...text);
  const badRows = now.bad_rows.toReversed().map((row) => entry(row.at, `${row.where}: ${row.cause}`, html("code", {}, row.record)));
  const logged = now.errors.toReversed().map((e) => entry(e.at, e.message));
  const bad = now.skipped + now.dead_letters;
  const fate = now.dead_letter_sink ? `sent to ${now.dead_letter_sink.detail}` : "skipped";
  update(byId("bad-rows-heading"), [`${counted(bad, "bad row")} ${fate}${bad > badRows.length ? `; ${badRows.length} are shown` : ""}`]);
  update(byId("bad-rows"), badRows);
  update(byId("logged"), logged);
  byId("bad-rows-heading").hidden = badRows.length === 0;
  byId("logged-heading").hidden = badRows.length === 0 || logged.length === 0;
  update(byId("no-errors"), badRows.length + logged.length ? [] : ["None."]);
}
