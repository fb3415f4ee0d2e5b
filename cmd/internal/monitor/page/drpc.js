/** @type {AbortController | null} the last call */
let call = null;

/** @param {string[]} names */
function offerFunctions(names) {
  offerChoices("function", names);
  byId("drpc").hidden = names.length === 0;
  dropCall();
}

function dropCall() {
  call?.abort();
  showReply("", "");
}

/** @type {(reply: string, outcome: string, tone?: string) => void} */
function showReply(reply, outcome, tone = "quiet") {
  byId("reply").textContent = reply;
  byId("outcome").textContent = outcome;
  byId("outcome").className = tone;
}

/** @param {SubmitEvent} event */
async function callFunction(event) {
  event.preventDefault();
  dropCall();
  const { signal } = (call = new AbortController());
  const began = performance.now();
  showReply("", "Waiting for the reply…");
  const ticker = setInterval(() => showReply("", `Waiting for the reply… ${duration((performance.now() - began) / 1000)}`), 1000);
  try {
    // The reply is shown as it came, since JavaScript would round long numbers.
    const { body, headers } = await request(`drpc/${encodeURIComponent(chosenIn("function"))}`, { method: "POST", body: byId("args").value, signal });
    const answered = `Answered at ${clockTime(Date.now())} in ${milliseconds(performance.now() - began)}`;
    const skipped = Number(headers.get("Tridentctl-Skipped"));
    const cause = decodeURIComponent(headers.get("Tridentctl-Skipped-Cause") ?? "");
    if (skipped) showReply(body, `${answered}, but on_error skipped ${counted(skipped, "tuple")}: ${cause}`, "warning");
    else showReply(body, body === "[]" ? `${answered}, with no tuples.` : `${answered}.`);
  } catch (error) {
    if (!signal.aborted) showReply("", explain(error), "bad");
  } finally {
    clearInterval(ticker);
  }
}

function listenToFunctions() {
  byId("drpc").onsubmit = callFunction;
  byId("function").onchange = dropCall;
}
