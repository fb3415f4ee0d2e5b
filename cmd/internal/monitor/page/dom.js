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
 * Lets a long name wrap after its underscores.
 * @param {string} text
 */
const wrapping = (text) => html("span", {}, ...text.split(/(?<=_)/).flatMap((part, i) => (i ? [html("wbr", {}), part] : [part])));

/**
 * Replaces only the children that would look different, so that selected text and the focus stay.
 * @param {Element} parent
 * @param {(Node | string)[]} children
 */
function update(parent, children) {
  children.forEach((child, i) => {
    const [node, old] = [typeof child === "string" ? new Text(child) : child, parent.childNodes[i]];
    if (!old) parent.append(node);
    else if (!node.isEqualNode(old)) old.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/**
 * @param {string} id
 * @param {Column[]} columns
 * @param {(Node | string | null)[][]} rows
 * @param {(column: Column) => Node | string} [heading]
 */
function showTable(id, columns, rows, heading = (column) => column.name) {
  /** @param {number} i */
  const align = (i) => (columns[i].numeric ? "number" : "");
  update(byId(id), [
    html("tr", {}, ...columns.map((column, i) => html("th", { class: align(i) }, heading(column)))),
    ...rows.map((row) => html("tr", {}, ...row.map((cell, i) => html("td", { class: align(i) + (cell === null ? " quiet" : "") }, cell ?? "nil")))),
  ]);
}

/**
 * Returns the name that is chosen among those of offerChoices, or "".
 * @param {string} id
 */
const chosenIn = (id) => /** @type {HTMLInputElement | null} */ (byId(id).querySelector(":checked"))?.value ?? "";

/**
 * Offers names as radio buttons, since a select would cut long ones. The choice stays if it is still there.
 * @param {string} id
 * @param {string[]} names
 */
function offerChoices(id, names) {
  const chosen = names.includes(chosenIn(id)) ? chosenIn(id) : names[0];
  byId(id).replaceChildren(
    ...names.map((name) => html("label", {}, html("input", { type: "radio", name: id, value: name, ...(name === chosen && { checked: "" }) }), wrapping(name))),
  );
}
