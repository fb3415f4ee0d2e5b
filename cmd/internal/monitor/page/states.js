// After a reading, the page rests this many times as long before it reads again unasked.
const restRatio = 10;

/** @type {State[]} */
let states = [];
/** @type {RowSelection} */
let selection = { key: null, sort: "", descending: false, offset: 0 };
/** @type {AbortController | null} the reading that is under way */
let reading = null;
/** @type {{at: number, restsUntil: number, offset: number, rows: Rows} | null} the last reading of this selection */
let shown = null;
let failure = ""; // of a later one

const chosenState = () => states.find((state) => state.name === chosenIn("state"));

/** @param {State} state */
const isLive = (state) => selection.key !== null || !state.large;

/**
 * Starts afresh with a run's states, and keeps as much of the selection as still applies.
 * @param {State[]} offered
 */
function offerStates(offered) {
  const before = chosenState();
  states = offered;
  offerChoices("state", states.map((state) => state.name));
  byId("states").hidden = states.length === 0;
  turnToState(before?.name === chosenIn("state") ? before : undefined);
}

/** @param {State} [before] the same state in the run before */
function turnToState(before) {
  /** @param {State} [state] */
  const keyOf = (state) => state?.columns.slice(0, state.key_fields).map((column) => column.name) ?? [];
  const state = chosenState();
  const keepsKey = before && String(keyOf(before)) === String(keyOf(state));
  const keepsOrder = before && (selection.sort === "" || state?.columns.some((column) => column.name === selection.sort));
  if (!keepsKey) {
    byId("key").replaceChildren(...keyOf(state).map((name) => html("input", { placeholder: name, "aria-label": name, autocomplete: "off" })));
    byId("find").hidden = keyOf(state).length === 0;
  }
  select({ ...(!keepsKey && { key: null, offset: 0 }), ...(!keepsOrder && { sort: "", descending: false, offset: 0 }) });
}

/**
 * Changes the selection, and drops the rows of the one before.
 * @param {Partial<RowSelection>} change
 * @param {boolean} [isAsked] the user wants the rows, even if that takes a pass over a large state
 */
function select(change, isAsked = false) {
  selection = { ...selection, ...change };
  reading?.abort();
  [reading, shown, failure] = [null, null, ""];
  const state = chosenState();
  if (!state) return;
  if (isAsked || isLive(state)) readRows(state);
  showRows(state);
}

/** @param {State[]} measured the same states, with their sizes now */
function refreshStates(measured) {
  states = measured;
  const state = chosenState();
  if (!state || reading || document.hidden) return;
  if (isLive(state) && performance.now() >= (shown?.restsUntil ?? 0)) readRows(state);
  else showRows(state);
}

/** @param {State} state */
async function readRows(state) {
  const { signal } = (reading = new AbortController());
  const began = performance.now();
  try {
    const rows = await (selection.key ? findRows : listRows)(state, selection, signal);
    if (signal.aborted) return;
    if (rows.rows.length === 0 && selection.offset > 0) return select({ offset: 0 }, true); // the state has shrunk
    shown = { at: Date.now(), restsUntil: performance.now() + restRatio * (performance.now() - began), offset: selection.offset, rows };
    failure = "";
  } catch (error) {
    if (signal.aborted) return;
    failure = explain(error);
  }
  reading = null;
  showRows(state);
}

/**
 * Leaves the rows until the next are there, so that the buttons stay where they are.
 * @param {number} by rows
 */
function turnPage(by) {
  const state = chosenState();
  if (!state) return;
  selection = { ...selection, offset: Math.max(0, selection.offset + by) };
  reading?.abort();
  readRows(state);
  showRows(state);
}

/** @param {string} name */
function sortBy(name) {
  const isNumeric = chosenState()?.columns.find((column) => column.name === name)?.numeric ?? false;
  select({ sort: name, descending: name === selection.sort ? !selection.descending : isNumeric, offset: 0 }, true);
}

function listenToStates() {
  const texts = () => [...byId("key").querySelectorAll("input")].map((input) => input.value);
  byId("state").onchange = () => turnToState();
  byId("find").onsubmit = (event) => {
    event.preventDefault();
    select({ key: texts().some(Boolean) ? texts() : null, offset: 0 });
  };
  byId("key").oninput = () => {
    if (selection.key && !texts().some(Boolean)) select({ key: null, offset: 0 });
  };
  byId("rows").onclick = (event) => {
    const heading = /** @type {Element} */ (event.target).closest("button");
    if (heading) sortBy(heading.value);
  };
  byId("show").onclick = () => select({}, true);
  byId("previous").onclick = () => turnPage(-pageRows);
  byId("next").onclick = () => turnPage(pageRows);
}
