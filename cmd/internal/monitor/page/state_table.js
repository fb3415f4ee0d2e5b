/**
 * Draws the last reading of the selection, with its time.
 * @param {State} state
 */
function showRows(state) {
  const { rows, total } = shown?.rows ?? { rows: [], total: 0 };
  showTable("rows", state.columns, rows, selection.key ? undefined : sortButton);
  const offset = shown?.offset ?? 0;
  const range = rows.length ? `${whole(offset + 1)}–${whole(offset + rows.length)} of ${whole(total)}` : "";
  update(byId("range"), shown ? [range || (selection.key ? "no row has this key" : "no rows")] : []);
  update(byId("freshness"), [failure ? html("span", { class: "bad" }, `${failure} `) : "", freshnessOf(state)]);
  byId("previous").disabled = !shown || selection.offset === 0;
  byId("next").disabled = selection.offset + pageRows >= total;
  byId("show").hidden = isLive(state);
  update(byId("show"), [shown ? "Read again" : "Show rows"]);
}

/** @param {Column} column */
function sortButton({ name }) {
  const arrow = name !== selection.sort ? "" : selection.descending ? " ▼" : " ▲";
  return html("button", { value: name, title: "Sort by this column" }, wrapping(name + arrow));
}

/** @param {State} state */
function freshnessOf(state) {
  if (reading && !failure && shown?.offset !== selection.offset) return "Reading…";
  if (shown) return `As of ${clockTime(shown.at)}${isLive(state) ? "" : ", and not refreshed"}.`;
  const size = state.keys ? `It has ${state.estimated ? "about " : ""}${counted(state.keys, "key")}. ` : "";
  return failure ? "" : `${size}Listing or sorting takes a pass over the state, and finding a key does not.`;
}
