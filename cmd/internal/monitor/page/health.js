/** @param {Condition} condition */
const toneOf = (condition) => (condition.grave ? "bad" : "warning");

/**
 * @param {string} label
 * @param {string} tone
 * @param {Condition[]} conditions
 */
function showHealth(label, tone, conditions) {
  update(byId("health"), label ? [`● ${label}`] : []);
  byId("health").className = tone;
  update(byId("problem"), conditions.map((c) => html("li", {}, html("strong", { class: toneOf(c) }, `${c.label}: `), c.detail)));
  byId("problem").hidden = conditions.length === 0;
}

/** @param {Snapshot} now */
function showAnswered(now) {
  const [worst] = now.conditions;
  showHealth(worst?.label ?? (now.ended ? "input has ended" : "running"), worst ? toneOf(worst) : "good", now.conditions);
  update(byId("uptime"), [`up ${duration(now.seconds)}${now.replicated ? ", with a replica" : ""}`]);
  document.title = `${worst ? `${worst.label} · ` : ""}${now.name} · tridentctl`;
  document.body.classList.remove("stale");
}

/** @param {number} answeredAt the time of the last answer, or 0 */
function showUnanswered(answeredAt) {
  const age = answeredAt ? ` The figures are from ${clockTime(answeredAt)}, ${duration((Date.now() - answeredAt) / 1000)} ago.` : "";
  showHealth("no answer", "bad", [{ label: "no answer", detail: `the run has stopped or is out of reach.${age}`, grave: true }]);
  update(byId("uptime"), []);
  document.title = `no answer · ${byId("name").textContent}`;
  document.body.classList.add("stale");
}
