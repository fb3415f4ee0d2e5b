// The scripts of this folder are joined into one module, and main.js starts once all are read.
// Whatever comes from the run is put in the page as text nodes, never as markup.

/**
 * @typedef {{from: number, grouping: string}} Edge
 * @typedef {{title: string, detail: string, where: string, stream: string, role: string,
 *   rows: number | null, seconds: number, inputs: Edge[] | null}} Step
 * @typedef {{id: string, kind: string, txid: number, batches: number, steps: Step[]}} Group
 * @typedef {{name: string, rows: number, lag_bytes: number | null, lag_records: number | null, watermark?: string}} Spout
 * @typedef {{name: string, numeric?: boolean}} Column
 * @typedef {{name: string, keys: number, estimated: boolean, large: boolean, columns: Column[], key_fields: number}} State
 * @typedef {{name: string, owed_bytes: number}} Sink
 * @typedef {{at: string, message: string}} Incident
 * @typedef {{at: string, where: string, cause: string, record: string}} BadRow
 * @typedef {{label: string, detail: string, grave: boolean}} Condition
 * @typedef {{name: string, started: string, seconds: number, conditions: Condition[], ended: boolean, replicated: boolean,
 *   retries: number, late: number, skipped: number, dead_letters: number, groups: Group[], dead_letter_sink: Step | null,
 *   spouts: Spout[], states: State[], sinks: Sink[], errors: Incident[], bad_rows: BadRow[], functions: string[]}} Snapshot
 */
