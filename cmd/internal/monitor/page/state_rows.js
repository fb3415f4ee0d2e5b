const pageRows = 10;
const mostCellLetters = 1000;

/**
 * RowSelection is what the user wants to see of a state. A key has a text for each of its fields.
 * @typedef {{key: string[] | null, sort: string, descending: boolean, offset: number}} RowSelection
 * @typedef {{rows: (string | null)[][], total: number}} Rows
 */

/**
 * Takes a pass over a state.
 * @param {State} state
 * @param {RowSelection} selection
 * @param {AbortSignal} signal
 * @returns {Promise<Rows>}
 */
async function listRows(state, { sort, descending, offset }, signal) {
  const query = new URLSearchParams({ name: state.name, sort, descending: String(descending), offset: String(offset), limit: String(pageRows) });
  return JSON.parse((await request(`status/state?${query}`, { signal })).body);
}

/**
 * Looks a key up, which takes no pass. A table may have several rows for it.
 * @param {State} state
 * @param {RowSelection} selection
 * @param {AbortSignal} signal
 * @returns {Promise<Rows>}
 */
async function findRows(state, { key, offset }, signal) {
  const query = new URLSearchParams(key?.map((text) => ["key", text]));
  try {
    const lines = (await request(`state/${encodeURIComponent(state.name)}?${query}`, { signal })).body.split("\n").filter(Boolean);
    const rows = lines.slice(offset, offset + pageRows).map(parseExactly);
    return { rows: rows.map((row) => state.columns.map(({ name }) => cellOf(row[name]))), total: lines.length };
  } catch (error) {
    if (isRefusal(error, 404)) return { rows: [], total: 0 };
    throw error;
  }
}

/**
 * Keeps numbers as they are written, since JavaScript would round long ones.
 * @param {string} line
 * @returns {Record<string, unknown>}
 */
function parseExactly(line) {
  // @ts-expect-error TypeScript does not know rawJSON or the reviver's context
  return JSON.parse(line, (_, value, context) => (typeof value === "number" ? JSON.rawJSON(context.source) : value));
}

/** @param {unknown} value */
function cellOf(value) {
  if (value === null) return null;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > mostCellLetters ? `${text.slice(0, mostCellLetters)}…` : text;
}
