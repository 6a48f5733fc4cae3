// One session of @modelcontextprotocol/sdk, against tests/e2e/test_sdk_mcp.py's configuration:
//   node mcp_sdk.mjs http|sse URL
//   node mcp_sdk.mjs stdio COMMAND...
// It runs in the folder of the server's tools.yaml.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [kind, target, ...args] = process.argv.slice(2);
const transports = {
  http: () => new StreamableHTTPClientTransport(new URL(`${target}/mcp`)),
  sse: () => new SSEClientTransport(new URL(`${target}/mcp/sse`)),
  stdio: () => new StdioClientTransport({ command: target, args, env: process.env }),
};

async function connect() {
  const client = new Client({ name: "tests", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  await client.connect(transports[kind]());
  return client;
}

const client = await connect();
const complaints = [];
client.onerror = (error) => complaints.push(error.message);

const call = (name, args) => client.callTool({ name, arguments: args });
const toolNames = async () => (await client.listTools()).tools.map((tool) => tool.name);

async function rows(name, args) {
  const result = await call(name, args);
  assert.ok(!result.isError, JSON.stringify(result));
  return result.content.map((item) => JSON.parse(item.text));
}

async function failure(name, args) {
  const result = await call(name, args);
  assert.equal(result.isError, true);
  return result.content[0].text;
}

async function untilSleepers(count) {
  while ((await rows("sleepers")).length !== count) await pause(20);
}

async function listsAndCalls() {
  await client.ping();
  assert.deepEqual(await toolNames(), ["count", "edit", "sleep", "sleepers"]);
  await assert.rejects(call("secret"), { code: -32602, message: /"secret" does not exist/ });
  assert.match(await failure("count", { to: "three" }), /"to"/);

  const sizes = [...Array(20).keys(), 20000];
  const results = await Promise.all(sizes.map((to) => rows("count", { to })));
  assert.deepEqual(results.map((result) => result.length), sizes);
  assert.deepEqual(results[2], [{ n: 1 }, { n: 2 }]);
}

async function promptsAndResources() {
  assert.equal((await client.listPrompts()).prompts[0].name, "greet");
  const prompt = await client.getPrompt({ name: "greet", arguments: { who: "Zoë" } });
  assert.equal(prompt.messages[0].content.text, "Hello, Zoë.");
  const [{ uri }] = (await client.listResources()).resources;
  assert.equal((await client.readResource({ uri })).contents[0].text, "Be kind.");
  assert.deepEqual((await client.listResourceTemplates()).resourceTemplates, []);
}

async function confirmedWrite() {
  const write = { sql: "INSERT INTO notes VALUES (1)" };
  if (kind !== "stdio") return assert.match(await failure("edit", write), /this client cannot ask/);
  const answers = [{ action: "decline" }, { action: "accept", content: {} }];
  client.setRequestHandler(ElicitRequestSchema, (request) => {
    assert.ok(request.params.message.includes(write.sql));
    return answers.shift();
  });
  assert.match(await failure("edit", write), /the person declined/);
  await rows("edit", write);
  assert.deepEqual(await rows("edit", { sql: "TABLE notes" }), [{ n: 1 }]);
}

// The SDK cancels with a notification, on an abort and on its own timeout alike, and leaves the request open.
async function cancellation() {
  const abort = new AbortController();
  const ended = assert.rejects(client.callTool({ name: "sleep" }, undefined, { signal: abort.signal }));
  await untilSleepers(1);
  abort.abort();
  await ended;
  await untilSleepers(0);
}

async function reload() {
  const told = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));
  const added = { kind: "tool", name: "added", type: "postgres-sql", source: "db", description: "New." };
  appendFileSync("tools.yaml", `---\n${JSON.stringify({ ...added, statement: "SELECT 1" })}\n`);
  await told;
  assert.ok((await toolNames()).includes("added"));
}

await listsAndCalls();
await promptsAndResources();
await confirmedWrite();
await cancellation();
if (kind !== "http") await reload();
assert.deepEqual(complaints, []);
await client.close();
