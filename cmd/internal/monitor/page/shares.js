/**
 * Share is a step's part of the time that all steps have been busy.
 * @typedef {{fraction: number, isLargest: boolean}} Share
 */

/** @param {Snapshot} snapshot */
const allSteps = (snapshot) => drawnGroups(snapshot).flatMap((group) => group.steps);

/**
 * Names the slowest step since an earlier snapshot, or since the start if no work was done
 * meanwhile, and returns the share of each step that is timed.
 * @param {Snapshot} now
 * @param {Snapshot} earlier
 * @returns {Map<Step, Share>}
 */
function showSlowest(now, earlier) {
  const [steps, before] = [allSteps(now), allSteps(earlier)];
  const isRecent = steps.some((step, i) => step.seconds > before[i].seconds);
  const busy = steps.map((step, i) => step.seconds - (isRecent ? before[i].seconds : 0));
  const [total, most] = [sum(busy, (seconds) => seconds), Math.max(0, ...busy)];
  if (total === 0) {
    update(byId("slowest"), []);
    return new Map();
  }
  const slowest = steps[busy.indexOf(most)];
  const period = now.seconds - (isRecent ? earlier.seconds : 0);
  update(byId("slowest"), [
    "Slowest: ",
    html("strong", {}, wrapping(slowest.role ? `${slowest.title} (${slowest.detail})` : slowest.where)),
    html("div", { class: "quiet" }, `It was busy for ${milliseconds(1000 * most)} in the last ${duration(Math.max(1, period))}.`),
  ]);
  return new Map(steps.flatMap((step, i) => (step.seconds > 0 ? [[step, { fraction: busy[i] / total, isLargest: step === slowest }]] : [])));
}

/**
 * @param {HTMLElement} box
 * @param {HTMLElement} label
 * @param {Share} [share]
 */
function showShare(box, label, share) {
  update(label, share ? [`${Math.round(100 * share.fraction)}% of the time`] : []);
  box.style.setProperty("--share", `${100 * (share?.fraction ?? 0)}%`);
  box.classList.toggle("slowest", share?.isLargest ?? false);
}
