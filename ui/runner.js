// Calling one tool, and showing how that ended. A runner outlives its form, which a reload may replace during a call.
import { byId, fill, h, notice } from "./dom.js";
import { appFrame } from "./frame.js";
import { describeResult } from "./result.js";
import { callTool } from "./server.js";

let lastQuestion = Promise.resolve();

// There is one dialog, so questions take turns: an answer must never count for another write.
function askPerson(question) {
  const dialog = byId("confirm");
  lastQuestion = lastQuestion.then(() => new Promise((resolve) => {
    fill(byId("question"), question);
    dialog.returnValue = "";
    dialog.onclose = () => resolve(dialog.returnValue === "accept");
    for (const answer of ["accept", "decline"]) byId(answer).onclick = (event) => event.detail < 2 && dialog.close(answer);
    dialog.showModal();
  }));
  return lastQuestion;
}

const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

function describeFailure(tool, error, wasCancelled) {
  if (wasCancelled) {
    return { summary: "Cancelled", content: notice("warning", "The call was cancelled", "A write that had finished by then stays in effect.") };
  }
  if (error.isLost && !tool.cannotWrite) {
    const advice = `${error.message}\nThe call may have run, so check the data before you send a write again.`;
    return { summary: "Outcome unknown", content: notice("error", "No reply came, so the outcome is unknown", advice) };
  }
  const title = { 401: "A valid token is needed", 403: "The call is not allowed" }[error.status] ?? "The call failed";
  return { summary: "Failed", content: notice("error", title, error.message) };
}

// `toolNamed` finds the tools that an app calls, and `afterCall` is told whether each call succeeded.
export function newRunner({ toolNamed, afterCall }) {
  const status = h("span", { class: "quiet", role: "status" }), output = h("div");
  const oldMark = h("span", { class: "old-mark", hidden: true }, "Old: the form or the tool has changed since");
  const element = h("section", { "aria-label": "Result", hidden: true }, h("h2", {}, "Result", status, oldMark), output);
  // The second click of a double click would run a quick write twice.
  const runButton = h("button", { type: "submit", class: "primary", onclick: (event) => event.detail > 1 && event.preventDefault() }, "Run");
  const cancelButton = h("button", { type: "button", hidden: true, onclick: () => running.abort() }, "Cancel");
  let running = null, inputsOfResult = null;

  function setRunning(controller) {
    running = controller;
    if (document.activeElement === cancelButton) runButton.focus();
    cancelButton.hidden = !running;
    runButton.setAttribute("aria-disabled", Boolean(running));
  }

  // `inputs` is any text that differs when the call would.
  function noteInputs(inputs) {
    oldMark.hidden = inputs === inputsOfResult;
    output.classList.toggle("old", !oldMark.hidden);
  }

  async function call(tool, params) {
    let start = performance.now(), wasDeclined = false;
    const result = await callTool(params, tool.tokens, running.signal, async (question) => {
      wasDeclined = !(await askPerson(question));
      start = performance.now();
      return !wasDeclined;
    });
    if (wasDeclined) return { summary: "Declined", content: notice("warning", "The write was declined", "Nothing was changed.") };
    const elapsed = duration(performance.now() - start);
    afterCall(!result.get("isError"));

    // An app's own tool gets the secure values again, as an application would send them; another tool has none to get.
    function callForApp(name, args) {
      const target = toolNamed(name);
      if (!target || target.app?.visibility.includes("app") === false) throw new Error(`An app cannot call a tool named ${name}.`);
      const secure = name === tool.name ? params : {};
      return callTool({ ...secure, name, arguments: args }, target.tokens, undefined, askPerson);
    }
    const { summary, content } = describeResult(result, tool.name);
    const app = tool.app && !result.get("isError") && appFrame(tool, { args: params.arguments, result, callForApp });
    return { summary: `${summary} · ${elapsed}`, content: [app, content] };
  }

  async function run(tool, params, inputs) {
    if (running) return;
    setRunning(new AbortController());
    inputsOfResult = inputs;
    noteInputs(inputs);
    element.hidden = false;
    fill(output);
    fill(status, tool.hasWebhook ? "Running, or waiting for approval…" : "Running…");
    const { summary, content } = await call(tool, params).catch((error) => {
      if (!running.signal.aborted) afterCall(false);
      return describeFailure(tool, error, running.signal.aborted);
    });
    setRunning(null);
    fill(status, summary);
    fill(output, content);
    element.scrollIntoView({ block: "nearest" });
  }

  return { element, buttons: [runButton, cancelButton], run, noteInputs };
}
