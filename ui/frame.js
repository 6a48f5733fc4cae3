// A tool's MCP App, in a sandboxed frame. The page is its host, and speaks JSON-RPC with it by postMessage.
// The frame has no origin, so it can reach neither this page's fields nor /mcp, and it is never sent a secure value.
import { fill, h, notice } from "./dom.js";
import { plain } from "./json.js";
import { SANDBOX_URL, readResource } from "./server.js";

const PROTOCOL_VERSION = "2026-01-26";
const HEIGHTS = { least: 60, most: 1200 };
const METHOD_NOT_FOUND = -32601, REFUSED = -32000;

// Only what is plainly an origin counts, so that no entry can add a directive or a keyword of its own.
function contentPolicy(csp = {}) {
  const origins = (key) => (csp[key] ?? []).filter((entry) => /^[a-z]+:\/\/[^\s;,']+$/i.test(entry)).join(" ");
  const resources = origins("resourceDomains");
  return [
    "default-src 'none'",
    `script-src 'unsafe-inline' ${resources}`,
    `style-src 'unsafe-inline' ${resources}`,
    ...["img-src", "media-src", "font-src"].map((directive) => `${directive} data: blob: ${resources}`),
    `connect-src ${origins("connectDomains") || "'none'"}`,
    `frame-src ${origins("frameDomains") || "'none'"}`,
    `base-uri ${origins("baseUriDomains") || "'none'"}`,
    "form-action 'none'",
  ].join("; ");
}

const hostDescription = () => ({
  protocolVersion: PROTOCOL_VERSION,
  hostInfo: { name: "toolbox", version: document.getElementById("version").textContent },
  hostCapabilities: { serverTools: {}, serverResources: {} },
  hostContext: {
    theme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
    displayMode: "inline",
    availableDisplayModes: ["inline"],
    containerDimensions: { maxHeight: HEIGHTS.most },
    locale: navigator.language,
    platform: "web",
  },
});

const hosts = new WeakMap(); // by the frame's element
addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll("iframe")].find((candidate) => candidate.contentWindow === source);
  if (frame && data?.jsonrpc === "2.0" && typeof data.method === "string") hosts.get(frame)(data);
});

function host(frame, resource, { args, result, callForApp }) {
  const send = (message) => frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const handlers = new Map(Object.entries({
    // Again each time that the frame loads, as it does when the person comes back to this tool.
    "ui/notifications/sandbox-proxy-ready": () => send({
      method: "ui/notifications/sandbox-resource-ready",
      params: { html: resource.text, policy: contentPolicy(resource._meta?.ui?.csp) },
    }),
    "ui/initialize": hostDescription,
    "ui/notifications/initialized": () => {
      send({ method: "ui/notifications/tool-input", params: { arguments: plain(args) } });
      send({ method: "ui/notifications/tool-result", params: plain(result) });
    },
    "ui/notifications/size-changed": ({ height }) => {
      if (Number.isFinite(height)) frame.style.height = `${Math.min(Math.max(height, HEIGHTS.least), HEIGHTS.most)}px`;
    },
    "ui/request-display-mode": () => ({ mode: "inline" }),
    "ping": () => ({}),
    "tools/call": async ({ name, arguments: given }) => plain(await callForApp(name, given ?? {})),
    "resources/read": async ({ uri }) => plain(await readResource(String(uri))),
  }));

  return async ({ id, method, params }) => {
    const answer = (members) => id !== undefined && send({ id, ...members });
    if (!handlers.has(method)) return answer({ error: { code: METHOD_NOT_FOUND, message: `This page does not offer ${method}.` } });
    try {
      answer({ result: await handlers.get(method)(params ?? {}) });
    } catch (error) {
      answer({ error: { code: REFUSED, message: error.message } });
    }
  };
}

// `call` is {args, result, callForApp}. The element is filled once the app has been read.
export function appFrame(tool, call) {
  const element = h("div", { class: "app" });
  readResource(tool.app.resourceUri).then((read) => {
    const [resource] = plain(read).contents;
    const frame = h("iframe", { title: `The app of ${tool.name}`, sandbox: "allow-scripts allow-forms", src: SANDBOX_URL });
    frame.classList.toggle("borderless", resource._meta?.ui?.prefersBorder === false);
    hosts.set(frame, host(frame, resource, call));
    fill(element, frame);
  }).catch((error) => fill(element, notice("warning", "The tool's app could not be read", error.message)));
  return element;
}
