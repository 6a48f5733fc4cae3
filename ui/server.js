// Talking to the server. Tools are listed and called through /mcp, as by any other client.
import { Members, parse, plain, stringify } from "./json.js";
import { clip } from "./text.js";

const VERSION = "2026-07-28";
const SECURE_VALUES = { "com.google.cloud/toolbox.v1": {} };
const APPS = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };

// Only a list depends on whether its client shows apps, and the curl command of a call is long enough.
const metaFor = (method) => ({
  "io.modelcontextprotocol/protocolVersion": VERSION,
  "io.modelcontextprotocol/clientCapabilities": { extensions: { ...SECURE_VALUES, ...(method === "tools/list" && APPS) }, elicitation: {} },
});

const address = (path) => new URL(path, import.meta.url).href;
export const MCP_URL = address("../mcp");
export const SANDBOX_URL = address("sandbox.html");

// `isLost` if the server's own answer never came, so that nothing tells whether it acted.
export class ServerError extends Error {
  constructor(message, { status, isLost = false }) {
    super(message);
    this.status = status;
    this.isLost = isLost;
  }
}

// A token is described by {header, isBearer, label}, and so is a `boundHeader`, which has `isBound`. Its value lives
// here, by header, until the page closes.
export const tokenValues = new Map();
export const ACCESS_TOKEN = { header: "authorization", isBearer: true, label: "Access token" };
export const headerValue = (token, value) => (token.isBearer ? `Bearer ${value}` : value);

// fetch and btoa take each character for a byte.
const asBytes = (text) => Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");

function tokenHeaders(tokens) {
  const given = tokens.filter((token) => tokenValues.get(token.header));
  return Object.fromEntries(given.map((token) => [token.header, asBytes(headerValue(token, tokenValues.get(token.header)))]));
}

async function fetchJson(url, options) {
  let response, text, body;
  try {
    response = await fetch(url, { cache: "no-store", ...options });
    text = await response.text();
  } catch (error) {
    throw options.signal?.aborted ? error : new ServerError("The server does not answer. Is it still running?", { isLost: true });
  }
  try {
    body = parse(text);
  } catch {
    // A proxy's page, or a refusal in plain text.
  }
  const isObject = body instanceof Members;
  const error = isObject ? body.get("error") : undefined;
  if (isObject && !error && response.ok) return body;
  const { status } = response, message = error instanceof Members ? error.get("message") : error;
  const isLost = !(isObject && body.get("jsonrpc")) && (response.ok || status === 408 || status >= 500);
  throw new ServerError(message ?? `HTTP ${status}: ${clip(text, 500)}`, { status, isLost });
}

// The headers, less the tokens, and the body of one MCP request.
export function mcpRequest(method, params = {}) {
  const headers = { "Content-Type": "application/json", "MCP-Protocol-Version": VERSION, "Mcp-Method": method };
  const name = params.name ?? params.uri;
  if (name) headers["Mcp-Name"] = /^[!-~]*$/.test(name) ? name : `=?base64?${btoa(asBytes(name))}?=`;
  return { headers, body: stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta: metaFor(method) } }) };
}

async function ask(method, params, tokens, signal) {
  const { headers, body } = mcpRequest(method, params);
  const options = { method: "POST", headers: { ...headers, ...tokenHeaders(tokens) }, body, signal };
  return (await fetchJson(MCP_URL, options)).get("result");
}

// `confirm` gets the server's question about a write, and resolves to the person's answer.
export async function callTool(params, tokens, signal, confirm) {
  let result = await ask("tools/call", params, tokens, signal);
  while (result.get("resultType") === "input_required") {
    const [[key, question]] = result.get("inputRequests").entries;
    const action = (await confirm(question.get("params").get("message"))) ? "accept" : "decline";
    const answer = { requestState: result.get("requestState"), inputResponses: { [key]: { action } } };
    result = await ask("tools/call", { ...params, ...answer }, tokens, signal);
  }
  return result;
}

export const readResource = (uri) => ask("resources/read", { uri }, [ACCESS_TOKEN]);

// `exactFacts` keeps the digits of the numbers among a parameter's choices.
function describeTool(entry, exactFacts, catalog) {
  const name = entry.get("name");
  const facts = plain(exactFacts) ?? {};
  const source = catalog.sources.find((candidate) => candidate.name === facts.source);
  const claims = entry.get("_meta")?.get("com.google.cloud/authParam") ?? new Members();
  const required = entry.get("_meta")?.get("com.google.cloud/authInvoke") ?? [];
  const services = [...required, ...claims.entries.flatMap(([, names]) => names)];

  const tokens = new Map();
  const add = (header, isBearer, label, isBound = false) =>
    tokens.set(header.toLowerCase(), { header: header.toLowerCase(), isBearer, label, isBound });
  for (const { name: parameter, header } of facts.bound ?? []) if (header) add(header, false, parameter, true);
  if (source?.tokenHeader) add(source.tokenHeader, true, `Token for ${source.name}`);
  for (const service of catalog.authServices) {
    if (service.guardsMcp) add(ACCESS_TOKEN.header, true, ACCESS_TOKEN.label);
    else if (services.includes(service.name)) add(`${service.name}_token`, false, `Token of ${service.name}`);
  }
  return {
    ...facts,
    name,
    description: entry.get("description"),
    isReadOnly: entry.get("annotations").get("readOnlyHint") === true,
    schema: entry.get("inputSchema"),
    secureSchema: entry.get("secureInputSchema"),
    choices: exactFacts?.get("choices"),
    app: plain(entry.get("_meta")?.get("ui")),
    claims,
    tokens: [...tokens.values()],
  };
}

// Under MCP authorization, this fails with the status 401 or 403 until the access token is good.
export async function loadCatalog() {
  const [facts, listing] = await Promise.all([
    fetchJson(address("catalog.json"), { headers: tokenHeaders([ACCESS_TOKEN]) }),
    ask("tools/list", {}, [ACCESS_TOKEN]),
  ]);
  const catalog = plain(facts), factsByName = new Map(facts.get("tools").map((tool) => [tool.get("name"), tool]));
  return { ...catalog, tools: listing.get("tools").map((entry) => describeTool(entry, factsByName.get(entry.get("name")), catalog)) };
}

// A Map of each source's {state, cause}. The state is "ok", "unavailable" or "timeout".
export async function loadSourceStates() {
  const states = await fetchJson(address("sources.json"), { headers: tokenHeaders([ACCESS_TOKEN]) });
  return new Map(states.get("sources").entries.map(([name, state]) => [name, plain(state)]));
}
