// The sources' state, in the header and on their tools. A state is {state, cause}, and has a cause unless it is "ok".
import { byId, counted, fill, h, notice } from "./dom.js";

const STATE_WORDS = { ok: "ready", unavailable: "unavailable", timeout: "no answer" };
const MOST_IN_HEADER = 3;

export const sourceNotice = (name, state) => state?.cause && notice("warning", `The source ${name} is not ready`, state.cause);

// `states` is a Map by name, or null if the server did not say.
export function showSourceStates(sources, states) {
  const stateOf = ({ name }) => states?.get(name) ?? {};
  const down = sources.filter((source) => stateOf(source).cause);
  function item(source) {
    const { state, cause } = stateOf(source);
    return h("li", { class: state, title: source.type },
      h("b", {}, source.name), " ", STATE_WORDS[state] ?? "unknown", cause && h("p", {}, cause));
  }

  // A cause needs room, and so do many names: they go into a list that unfolds.
  const list = h("ul", { "aria-label": "Sources" }, [...new Set([...down, ...sources])].map(item));
  if (sources.length <= MOST_IN_HEADER && !down.length) return fill(byId("sources"), list);
  const verdict = !states ? "unknown" : down.length ? `${down.length} not ready` : "all ready";
  const wasOpen = byId("sources").querySelector("details")?.open ?? false;
  fill(byId("sources"), h("details", { open: wasOpen },
    h("summary", { class: down.length ? "unavailable" : states && "ok" }, `${counted(sources.length, "source")}: ${verdict}`), list));
}
