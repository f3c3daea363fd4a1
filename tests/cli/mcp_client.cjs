// Lists and calls every tool with the official client. Run as: node mcp_client.cjs BINARY
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main() {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["mcp"] }));
  const call = async (name, input) =>
    (await client.callTool({ name, arguments: input })).structuredContent;
  try {
    const { tools } = await client.listTools();
    const names = tools.map((tool) => tool.name);
    assert.deepEqual(names, ["status", "resume", "save", "search", "done"]);
    const { task } = await call("save", { objective: "Add CSV export", next_action: "Quote" });
    assert.equal((await call("status", {})).tasks[0].id, task);
    const resumed = await client.callTool({ name: "resume", arguments: { id: task } });
    assert.match(resumed.content[0].text, /Add CSV export/);
    assert.equal((await call("search", { text: "csv" })).hits[0].task, task);
    assert.match((await call("done", { id: "missing" })).error, /no task/);
    assert.equal((await call("done", { id: task })).task, task);
  } finally {
    await client.close();
  }
}

main();
