// The page: the list of tools, what is wrong with the server, and which tool is shown. The URL holds only that tool's name.
import { byId, counted, fill, h, notice } from "./dom.js";
import { checkFields, tokenField } from "./fields.js";
import { stringify } from "./json.js";
import { ACCESS_TOKEN, loadCatalog, loadSourceStates, tokenValues } from "./server.js";
import { showSourceStates, sourceNotice } from "./sources.js";
import { toolView } from "./tool.js";

const RECHECK_MS = 5000;

const search = byId("search");
const views = new Map(); // by the tool's name, so that a form outlives a visit to another tool
let catalog = null;
let sourceStates = null;
let isUnreachable = false;
let looksAtSources = 0; // only the latest counts

const chosenName = () => location.hash.slice(1);
const toolNamed = (name) => catalog.tools.find((tool) => tool.name === name);
const toolLinks = () => [...byId("tools").querySelectorAll("a")];

function groupsWithTools() {
  const byName = new Map(catalog.tools.map((tool) => [tool.name, tool]));
  const groups = catalog.groups.map((group) => ({ ...group, tools: group.tools.flatMap((name) => byName.get(name) ?? []) }));
  const grouped = new Set(groups.flatMap((group) => group.tools));
  return [...groups, { name: groups.length ? "In no group" : "Tools", tools: catalog.tools.filter((tool) => !grouped.has(tool)) }];
}

// Enter takes the first, so a match in the name comes before one in a description or a group's name.
function matchingTools(query) {
  const words = query.toLowerCase().split(/\s+/);
  const hasAllWords = (text) => words.every((word) => text.toLowerCase().includes(word));
  const matches = groupsWithTools().flatMap((group) =>
    group.tools.filter((tool) => hasAllWords(`${group.name} ${tool.name} ${tool.description}`)));
  const rank = ({ name }) => [
    name === query, name.toLowerCase() === words.join("_"), name.toLowerCase().startsWith(words[0]) && hasAllWords(name),
    hasAllWords(name), true,
  ].indexOf(true);
  return [...new Set(matches)].sort((a, b) => rank(a) - rank(b));
}

function listTools() {
  if (!catalog) return;
  const query = search.value.trim();
  const groups = query ? [{ name: "Matches", tools: matchingTools(query) }] : groupsWithTools();
  const link = (tool) => h("a", { href: `#${tool.name}`, "data-source": tool.source, onclick: choose },
    h("b", {}, tool.name), h("span", {}, tool.description));
  const sections = groups.filter((group) => group.tools.length).map((group) =>
    h("section", {},
      h("h2", { title: group.description || null }, group.name),
      h("ul", {}, group.tools.map((tool) => h("li", {}, link(tool))))));
  fill(byId("tools"), sections.length ? sections : h("p", { class: "quiet" }, catalog.tools.length ? "No tool matches." : "No tools."));
  markChosen();
  markToolsOfDownSources();
}

// The list is one stop for Tab, and the arrow keys move within it.
function markChosen() {
  const links = toolLinks();
  const isChosen = (link) => link.hash.slice(1) === chosenName();
  const stop = links.find(isChosen) ?? links[0];
  for (const link of links) {
    link.setAttribute("aria-current", isChosen(link));
    link.tabIndex = link === stop ? 0 : -1;
  }
}

function markToolsOfDownSources() {
  const stateOf = (source) => sourceStates?.get(source);
  for (const link of toolLinks()) link.classList.toggle("down", Boolean(stateOf(link.dataset.source)?.cause));
  const tool = catalog && toolNamed(chosenName());
  if (tool) views.get(tool.name)?.showTrouble(sourceNotice(tool.source, stateOf(tool.source)));
}

function welcome() {
  if (!catalog.tools.length) return [h("h1", {}, "No tools"), h("p", {}, "Add one to the configuration, and press Refresh.")];
  return [
    chosenName() !== "" && notice("warning", `There is no tool named ${chosenName()}`),
    h("h1", {}, "Try a tool"),
    h("p", { class: "description" },
      `This server has ${counted(catalog.tools.length, "tool")} on ${counted(catalog.sources.length, "source")}. `,
      "Calls from this page are real, and pass the same checks as a model's."),
    h("p", { class: "quiet" }, h("kbd", {}, "/"), " searches, ", h("kbd", {}, "↑"), " ", h("kbd", {}, "↓"), " and ",
      h("kbd", {}, "Enter"), " choose, and ", h("kbd", {}, "Ctrl+Enter"), " runs."),
  ];
}

// A call tells something of the server too: its source may have gone, or the server may be back.
function afterCall(succeeded) {
  if (!succeeded || isUnreachable || [...(sourceStates?.values() ?? [])].some(({ cause }) => cause)) lookAtSources();
}

function showChosen() {
  if (!catalog) return;
  const tool = toolNamed(chosenName());
  document.title = tool ? `${tool.name} · toolbox` : "toolbox";
  markChosen();
  if (!tool) return fill(byId("view"), welcome());
  const definition = stringify(tool), previous = views.get(tool.name);
  if (previous?.definition !== definition) views.set(tool.name, toolView(tool, { definition, previous, toolNamed, afterCall }));
  const view = views.get(tool.name);
  view.restoreTokens();
  markToolsOfDownSources();
  if (!view.element.isConnected) fill(byId("view"), view.element);
}

function choose(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.hash = event.currentTarget.hash;
  showChosen();
  const view = byId("view");
  view.scrollIntoView({ block: "nearest" });
  (view.querySelector("form :is(input, select, textarea):enabled") ?? view.querySelector("h1")).focus();
}

// Healthy sources are not polled, since each look costs their databases a round trip.
async function lookAtSources() {
  const look = ++looksAtSources;
  let failure = null;
  const states = await loadSourceStates().catch((error) => ((failure = error), null));
  if (look !== looksAtSources) return;
  const isGone = failure?.isLost === true, isBack = isUnreachable && !isGone;
  sourceStates = states;
  isUnreachable = isGone;
  if (isBack) return refresh();
  if (isGone) fill(byId("trouble"), notice("error", "The server cannot be reached", failure.message));
  if (isGone || [...(states?.values() ?? [])].some(({ cause }) => cause)) {
    setTimeout(() => look === looksAtSources && lookAtSources(), RECHECK_MS);
  }
  showSourceStates(catalog?.sources ?? [], states);
  markToolsOfDownSources();
}

function askForAccessToken(error) {
  const field = tokenField(ACCESS_TOKEN);
  field.restore();
  function onsubmit(event) {
    event.preventDefault();
    if (checkFields([field])) refresh();
  }
  fill(byId("trouble"), h("form", { class: "sign-in", autocomplete: "off", onsubmit },
    h("h1", {}, "This server needs a token"),
    tokenValues.get(ACCESS_TOKEN.header) ? notice("error", "The token was refused", error.message) : null,
    field.element,
    h("button", { type: "submit", class: "primary" }, "Continue")));
  field.control.focus();
}

async function refresh() {
  isUnreachable = false;
  try {
    catalog = await loadCatalog();
    const title = "The edited configuration did not load, so the previous one is still in service";
    fill(byId("trouble"), catalog.reloadError && notice("error", title, catalog.reloadError));
    if (catalog.reloadError) byId("trouble").scrollIntoView({ block: "nearest" });
    fill(byId("version"), catalog.version);
    listTools();
    showChosen();
  } catch (error) {
    const lacksToken = error.status === 401 || (error.status === 403 && tokenValues.get(ACCESS_TOKEN.header));
    if (lacksToken) askForAccessToken(error);
    else fill(byId("trouble"), notice("error", "The tools could not be read", error.message));
  }
  await lookAtSources();
}

function moveInList(event) {
  const stops = [search, ...toolLinks()];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === search) stops[1]?.click();
  else return;
  event.preventDefault();
}

function jumpToSearch(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("[type=text], [type=search], textarea")) return;
  event.preventDefault();
  search.focus();
  search.select();
}

search.addEventListener("input", listTools);
search.parentElement.addEventListener("keydown", moveInList);
byId("refresh").addEventListener("click", refresh);
addEventListener("keydown", jumpToSearch);
addEventListener("hashchange", showChosen);
refresh();
