const pageRows = 10;
// Each page takes a pass over its state, so a large one is shown only when asked for.
const mostKeysUnasked = 100_000;
let firstRow = 0;
let lastAsked = 0;

/** @param {number} offset */
async function showState(offset) {
  const asked = ++lastAsked;
  try {
    const query = new URLSearchParams({ name: byId("state").value, offset: String(offset), limit: String(pageRows) });
    /** @type {{columns: {name: string, numeric: boolean}[], rows: (string | null)[][], total: number}} */
    const page = JSON.parse(await request(`status/state?${query}`));
    if (asked !== lastAsked) return;
    firstRow = offset;
    showTable("rows", page.columns, page.rows);
    byId("range").textContent = page.rows.length ? `${whole(offset + 1)}–${whole(offset + page.rows.length)} of ${whole(page.total)}` : "no rows";
    byId("previous").disabled = offset === 0;
    byId("next").disabled = offset + pageRows >= page.total;
  } catch (error) {
    byId("rows").replaceChildren(html("caption", { class: "bad" }, /** @type {Error} */ (error).message));
  }
}

/** @param {SubmitEvent} event */
async function callFunction(event) {
  event.preventDefault();
  const reply = byId("reply");
  try {
    // The reply is shown as it came, since JavaScript would round long numbers.
    reply.textContent = await request(`drpc/${encodeURIComponent(byId("function").value)}`, { method: "POST", body: byId("args").value });
    reply.className = "";
  } catch (error) {
    reply.textContent = /** @type {Error} */ (error).message;
    reply.className = "bad";
  }
}

/** @param {Snapshot} snapshot */
function offerQueries(snapshot) {
  byId("state").replaceChildren(...snapshot.states.map(({ name }) => new Option(name, name)));
  byId("function").replaceChildren(...snapshot.functions.map((name) => new Option(name, name)));
  byId("states").hidden = snapshot.states.length === 0;
  byId("drpc").hidden = snapshot.functions.length === 0;
  if (snapshot.states[0]?.keys <= mostKeysUnasked) showState(0);
}

byId("state").onchange = () => showState(0);
byId("show").onclick = () => showState(firstRow);
byId("previous").onclick = () => showState(Math.max(0, firstRow - pageRows));
byId("next").onclick = () => showState(firstRow + pageRows);
byId("drpc").onsubmit = callFunction;
