// Loads servers with the clients of the TypeScript SDK, versions 1 and 2, for the reach test.
// Each line of stdin is a job, and gets a line on stdout; reach_interop_test.go gives the fields.
const { createInterface } = require('readline');
const { setTimeout: sleep } = require('timers/promises');

const first = {
  ...require('@modelcontextprotocol/sdk/client/index.js'),
  ...require('@modelcontextprotocol/sdk/client/stdio.js'),
  ...require('@modelcontextprotocol/sdk/client/streamableHttp.js'),
};
const second = { ...require('@modelcontextprotocol/client'), ...require('@modelcontextprotocol/client/stdio') };

const setUps = {
  default1: [first, {}],
  default2: [second, {}],
  auto: [second, { versionNegotiation: { mode: 'auto', probe: { timeoutMs: 1e7 } } }], // only ticks time it
  stateless: [second, { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
};

async function list(client, transport) {
  await client.connect(transport);
  let tools = 0;
  let cursor;
  do {
    const page = await client.listTools(cursor && { cursor });
    tools += page.tools.length;
    cursor = page.nextCursor;
  } while (cursor);
  if (client.getServerCapabilities()?.prompts) await client.listPrompts();
  return { tools };
}

async function giveUpAfter(job, state) {
  for (let i = 0; i < job.ticks && !state.done; i++) await sleep(job.tickMs);
  return { error: 'timed out' };
}

async function load(job) {
  const [sdk, options] = setUps[job.setUp];
  const client = new sdk.Client({ name: 'reach', version: '1' }, options);
  const transport = job.url
    ? new sdk.StreamableHTTPClientTransport(new URL(job.url))
    : new sdk.StdioClientTransport({ command: job.command[0], args: job.command.slice(1) });
  const state = {};
  const listed = list(client, transport).catch(error => ({ error: String(error).replace(/\s+/g, ' ') }));
  const outcome = await Promise.race([listed, giveUpAfter(job, state)]);
  state.done = true;
  process.stdout.write(JSON.stringify({ id: job.id, ...outcome }) + '\n');
  await transport.close().catch(() => {});
}

console.warn = console.debug = () => {};
process.on('unhandledRejection', () => {}); // of requests that were given up
createInterface({ input: process.stdin }).on('line', line => load(JSON.parse(line))).on('close', () => process.exit());
