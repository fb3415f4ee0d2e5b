const pollMs = 1000;
// A run that hangs refuses nothing, so it counts as gone once a poll has taken this long.
const patienceMs = 3000;
const timeoutMs = 30_000;

/** @type {Snapshot[]} of the current run, oldest first */
let snapshots = [];
let answeredAt = 0;
/** @type {ReturnType<typeof drawGroup>[]} */
let groupUpdaters = [];

/** @param {Snapshot} first */
function beginRun(first) {
  snapshots = [];
  byId("name").replaceChildren(wrapping(first.name));
  byId("groups").replaceChildren();
  groupUpdaters = drawnGroups(first).map(drawGroup);
  offerStates(first.states);
  offerFunctions(first.functions);
}

/** @param {Snapshot} now */
function show(now) {
  answeredAt = Date.now();
  byId("figures").hidden = false;
  if (now.started !== snapshots[0]?.started) beginRun(now);
  snapshots = [...snapshots.filter((s) => s.seconds >= now.seconds - chartSeconds), now];
  showAnswered(now);
  showTotals(now);
  showEnds(now);
  showErrors(now);
  const before = snapshots.at(-4) ?? snapshots[0]; // a few seconds back, to steady the rates
  const shares = showSlowest(now, snapshots[0]);
  groupUpdaters.forEach((updater, i) => updater(drawnGroups(now)[i], drawnGroups(before)[i], now.seconds - before.seconds, shares));
  refreshStates(now.states);
  drawCharts(snapshots); // last, since they fit the room that is left
}

/** @returns {Promise<Snapshot | null>} */
async function poll() {
  const began = performance.now();
  const ticker = setInterval(() => performance.now() - began >= patienceMs && showUnanswered(answeredAt), pollMs);
  try {
    const { body } = await request("status", { signal: AbortSignal.timeout(timeoutMs) }).finally(() => clearInterval(ticker));
    return JSON.parse(body);
  } catch (error) {
    if (isRefusal(error, 401)) return askForToken().then(poll);
    showUnanswered(answeredAt);
    return null;
  }
}

addEventListener("DOMContentLoaded", async () => {
  listenToStates();
  listenToFunctions();
  addEventListener("resize", () => drawCharts(snapshots));
  for (;;) {
    const now = await poll();
    if (now) show(now);
    await new Promise((resolve) => setTimeout(resolve, pollMs));
  }
});
