/** @type {Snapshot[]} */
let snapshots = [];
/** @type {ReturnType<typeof drawGroup>[]} */
let groupUpdaters = [];

/** @type {(text: string, tone: string) => void} */
function showHealth(text, tone) {
  byId("health").textContent = `● ${text}`;
  byId("health").className = tone;
}

/** @param {number} seconds */
function duration(seconds) {
  const [unit, size] = /** @type {const} */ ([["d", 86400], ["h", 3600], ["min", 60]]).find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** @param {Snapshot} now */
function showTotals(now) {
  /** @type {[string, number, boolean][]} */
  const totals = [
    ["Rows", sum(now.spouts, (spout) => spout.rows), false],
    ["Batches", sum(now.groups, (group) => group.batches), false],
    ["Keys in states", sum(now.states, (state) => state.keys), false],
    ["Retries", now.retries, true],
    ["Bad rows", now.skipped + now.dead_letters, true],
    ["Late rows", now.late, true],
  ];
  update(byId("totals"), totals.map(([name, n, unwanted]) => html("div", {}, html("dt", {}, name), html("dd", { class: unwanted && n > 0 ? "bad" : "" }, whole(n)))));
}

/** @param {Snapshot} now */
function showEnds(now) {
  showTable("ends", [{ name: "name" }, { name: "role" }, { name: "rows", numeric: true }, { name: "behind by", numeric: true }, { name: "watermark" }], [
    ...now.spouts.map((s) => [s.name, "spout", whole(s.rows), s.lag_bytes ? bytes(s.lag_bytes) : s.lag_records === null ? "" : whole(s.lag_records), s.watermark ?? ""]),
    ...now.sinks.map((s) => [s.name, "sink", "", s.owed_bytes ? bytes(s.owed_bytes) : "0", ""]),
  ]);
}

/** @param {Snapshot} now */
function show(now) {
  byId("login").hidden = true;
  /** @type {HTMLElement} */ (document.querySelector("main")).hidden = false;
  if (!snapshots.length) {
    document.title = `${now.name} · tridentctl`;
    byId("name").textContent = now.name;
    byId("groups").replaceChildren();
    groupUpdaters = now.groups.map(drawGroup);
    offerQueries(now);
  }
  snapshots = [...snapshots.filter((s) => s.seconds >= now.seconds - chartSeconds), now];
  const before = snapshots.at(-4) ?? snapshots[0]; // a few seconds back, to steady the rates
  groupUpdaters.forEach((updater, i) => updater(now.groups[i], before.groups[i], now.seconds - before.seconds));
  showHealth(now.problem ? "stuck" : now.ended ? "input has ended" : "running", now.problem ? "bad" : "good");
  byId("uptime").textContent = `up ${duration(now.seconds)}`;
  byId("problem").textContent = now.problem;
  byId("problem").hidden = !now.problem;
  showTotals(now);
  showEnds(now);
  drawCharts(snapshots);
  const errors = now.errors.toReversed().map((e) => html("li", {}, html("time", {}, new Date(e.at).toLocaleTimeString()), e.message));
  update(byId("errors"), errors.length ? errors : [html("li", { class: "quiet" }, "None.")]);
}

async function poll() {
  try {
    show(JSON.parse(await request("status", { signal: AbortSignal.timeout(10_000) })));
  } catch (error) {
    snapshots = []; // the run that answers next may have another plan
    if (error instanceof Unauthorised) return askForToken();
    showHealth("no answer; showing the last one", "bad");
  }
  setTimeout(poll, 1000);
}

function askForToken() {
  /** @type {HTMLElement} */ (document.querySelector("main")).hidden = true;
  byId("login").hidden = false;
  byId("health").textContent = "";
  byId("refusal").textContent = sessionStorage.getItem("token") ? "That is not the token." : "";
  byId("token").focus();
}

byId("login").onsubmit = (event) => {
  event.preventDefault();
  // A header cannot hold other characters, and nor can a token.
  sessionStorage.setItem("token", byId("token").value.trim().replace(/[^!-~]/g, "?"));
  byId("token").value = "";
  byId("login").hidden = true;
  poll();
};

poll();
