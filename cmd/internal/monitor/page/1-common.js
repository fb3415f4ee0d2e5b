// The scripts of this folder are joined in order of name. Whatever comes from the run is
// put in the page as text nodes, never as markup.
"use strict";

/**
 * @typedef {{from: number, grouping: string}} Edge
 * @typedef {{title: string, detail: string, where: string, role: string, rows: number | null, inputs: Edge[] | null}} Step
 * @typedef {{id: string, kind: string, txid: number, batches: number, steps: Step[]}} Group
 * @typedef {{name: string, rows: number, lag_bytes: number | null, lag_records: number | null, watermark?: string}} Spout
 * @typedef {{name: string, keys: number}} State
 * @typedef {{name: string, owed_bytes: number}} Sink
 * @typedef {{at: string, message: string}} Incident
 * @typedef {{name: string, seconds: number, problem: string, ended: boolean, retries: number, late: number, skipped: number, dead_letters: number,
 *   groups: Group[], spouts: Spout[], states: State[], sinks: Sink[], errors: Incident[], functions: string[]}} Snapshot
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * @template {Element} E
 * @param {E} node
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => HTMLElement} */
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Leaves an element alone if it would look the same, so that selected text stays selected.
 * @param {Element} parent
 * @param {Node[]} children
 */
function update(parent, children) {
  const same = children.length === parent.childNodes.length && children.every((child, i) => child.isEqualNode(parent.childNodes[i]));
  if (!same) parent.replaceChildren(...children);
}

/**
 * @param {string} id
 * @param {{name: string, numeric?: boolean}[]} columns
 * @param {(string | null)[][]} rows
 */
function showTable(id, columns, rows) {
  /** @param {number} i */
  const align = (i) => (columns[i].numeric ? "number" : "");
  update(byId(id), [
    html("tr", {}, ...columns.map((column, i) => html("th", { class: align(i) }, column.name))),
    ...rows.map((row) => html("tr", {}, ...row.map((cell, i) => html("td", { class: align(i) + (cell === null ? " quiet" : "") }, cell ?? "nil")))),
  ]);
}

const whole = new Intl.NumberFormat("en").format;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

/** @param {number} n */
function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, n)) / 3));
  return `${Number((n / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @type {<T>(items: T[], value: (item: T) => number) => number} */
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

class Unauthorised extends Error {}

/**
 * Returns the body of an answer. Paths are relative, so the page works below a proxy's prefix.
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (response.status === 401) throw new Unauthorised("the token is missing or wrong");
  if (!response.ok) throw new Error((await response.json()).errorMessage);
  return response.text();
}
