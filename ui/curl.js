// A call as a command for sh, bash or zsh. Secure values and tokens are named as variables, and never read here.
import { Members, Verbatim } from "./json.js";
import { MCP_URL, headerValue, mcpRequest } from "./server.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const escapedForHereDocument = (text) => text.replace(/[\\$`]/g, "\\$&");

// JSON holds no bare NUL, so a pair of them can mark the places that the shell fills.
const MARK = "\0";

export function curlCommand(tool, args) {
  const variables = [];
  function variable(words) {
    let name = words.toUpperCase().replace(/[^A-Z0-9]+/g, "_");
    while (variables.includes(name)) name += "_";
    variables.push(name);
    return `$${name}`;
  }

  // A string gets JSON's escapes on its way in. Any other variable holds JSON already.
  function secureValue([name, property]) {
    const value = variable(`secure_${name}`);
    const text = property.get("type") === "string" ? `"$(printf %s "${value}" | sed 's/[\\\\"]/\\\\&/g')"` : value;
    return [name, new Verbatim(MARK + text + MARK)];
  }

  const params = { name: tool.name, arguments: args };
  if (tool.secureSchema) params.secureArguments = new Members(tool.secureSchema.get("properties").entries.map(secureValue));
  const needed = variables.map((name) => `"\${${name}:?}"`);
  const { headers, body } = mcpRequest("tools/call", params);

  const lines = [`curl -sS ${quoted(MCP_URL)}`];
  for (const [name, value] of Object.entries(headers)) lines.push(`-H ${quoted(`${name}: ${value}`)}`);
  for (const token of tool.tokens) {
    const value = variable(token.isBound ? `header_${token.header}` : `token_${token.header.replace(/_token$/, "")}`);
    lines.push(`-H ${quoted(`${token.header}: `)}"${headerValue(token, value)}"`);
  }
  if (needed.length) {
    // On standard input, secure values stay out of the list of processes.
    const pieces = body.split(MARK).map((piece, i) => (i % 2 ? piece : escapedForHereDocument(piece)));
    lines.push(`--data-binary @- <<END\n${pieces.join("")}\nEND`);
  } else {
    lines.push(`--data-binary ${quoted(body)}`);
  }
  return { variables, text: `${needed.length ? `: ${needed.join(" ")} &&\n` : ""}${lines.join(" \\\n  ")}\n` };
}
