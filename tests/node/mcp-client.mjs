// The official TypeScript client, calling the connector `everything` through the gateway at the given URL.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "beeuni-tests", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${process.env.TOKEN}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { requestInit }));
await client.ping();
assert.ok((await client.listTools()).tools.some((tool) => tool.name === "call_connector"));

async function use(name, args) {
  const result = await client.callTool({ name, arguments: args });
  return { isError: result.isError, ...JSON.parse(result.content[0].text) };
}

const [{ project_id }] = (await use("list_projects", {})).projects;
const call = (action, args) => use("call_connector", { project_id, tool: `everything.${action}`, args });

assert.equal((await use("list_connectors", { project_id })).connectors[0].connected, true);
const [{ tool }] = (await use("search_connector_actions", { project_id, query: "sum of two numbers" })).actions;
assert.equal(tool, "everything.get-sum");
assert.deepEqual((await use("describe_connector_action", { project_id, tool })).inputSchema.required, ["a", "b"]);

assert.equal((await call("echo", { message: "こんにちは" })).output[0].text, "Echo: こんにちは");
assert.match((await call("get-sum", { a: 2, b: 40 })).output[0].text, /42/);
assert.equal(typeof (await call("get-structured-content", { location: "Chicago" })).output.temperature, "number");
assert.ok((await call("get-tiny-image", {})).output.some((part) => part.type === "image"));
assert.match((await call("trigger-long-running-operation", { duration: 0.2, steps: 2 })).output[0].text, /completed/);

const wrongType = await call("get-sum", { a: "two", b: 40 });
assert.ok(wrongType.ok && wrongType.upstream_error);
const blocked = await call("get-env", {});
assert.deepEqual([blocked.isError, blocked.reason], [true, "policy_block"]);
await client.close();
