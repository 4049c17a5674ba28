// Five editors with the same six real servers, each editor calling two: on their own, then through mcpkeep.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { StdioClient } from '../lib/clients.mjs';
import { Mcpkeep } from '../lib/gateways.mjs';
import { proportional } from '../lib/proc.mjs';
import { megabytes, millis, ratio, table } from '../lib/report.mjs';
import { ROOT, Sandbox, timed, until } from '../lib/sandbox.mjs';

const EDITORS = 5;
const SETTLE_MS = 2000;
// With no lingering, a daemon that editors have left is as it would be after a night.
const SHARED = { sharing: 'shared', sharedLingerMs: 1 };
const CALLS = {
  everything: ['echo', { message: 'hello' }],
  filesystem: ['list_allowed_directories'],
  memory: ['read_graph'],
};

function serversIn(folder) {
  return [1, 2].flatMap((copy) =>
    Object.entries(CALLS).map(([kind, call]) => {
      const script = join(ROOT, `src/test/node/node_modules/@modelcontextprotocol/server-${kind}/dist/index.js`);
      const args = kind === 'filesystem' ? [script, folder] : [script];
      const env = { MEMORY_FILE_PATH: join(folder, `memory${copy}.jsonl`) };
      return { name: kind + copy, call, definition: { command: process.execPath, args, env, ...SHARED } };
    }),
  );
}

/** All editors open at once. `connect(server)` gives an open client. */
async function workday(sandbox, servers, connect) {
  const listed = async (server) => {
    const client = await connect(server);
    await client.tools();
    return client;
  };
  let editors;
  const listing = await timed(async () => {
    editors = await Promise.all(Array.from({ length: EDITORS }, () => Promise.all(servers.map(listed))));
  });
  const calls = () =>
    editors.flatMap((clients, editor) =>
      [2 * editor, 2 * editor + 1].map((n) => clients[n % servers.length].text(...servers[n % servers.length].call)),
    );
  const calling = await timed(() => Promise.all(calls()));
  await sleep(SETTLE_MS);
  const pids = sandbox.pids();
  return { processes: pids.length, memory: pids.map(proportional).reduce((a, b) => a + b), listing, calling, editors };
}

export async function workstation() {
  const project = new Sandbox().folder('project');
  const servers = serversIn(project);
  const options = { roots: [{ uri: pathToFileURL(project).href }] };

  const own = new Sandbox();
  const direct = await workday(own, servers, ({ definition: { command, args, env } }) =>
    new StdioClient(own.spawn(command, args, env), options).open(),
  );
  own.close();

  const daemon = await new Mcpkeep(Object.fromEntries(servers.map(({ name, definition }) => [name, definition]))).start();
  const connect = async ({ name }) => (await daemon.client(name, options).open()).listen();
  const visit = async () => {
    await sleep(SETTLE_MS);
    const day = await workday(daemon.sandbox, servers, connect);
    await Promise.all(day.editors.flat().map((client) => client.close()));
    await until('the servers to end', () => daemon.sandbox.pids().length === 1);
    return day;
  };
  const firstEver = await visit();
  const later = await visit();
  await daemon.stop();
  await daemon.start();
  const restarted = await visit();

  const row = (label, day) => [label, day.processes, megabytes(day.memory), millis(day.listing), millis(day.calling)];
  const ratios = (label, day) => [label, '', ratio(day.memory, direct.memory), `${ratio(direct.listing, day.listing)} sooner`, ''];
  table(
    ['5 editors x 6 servers', 'Processes', 'Memory (PSS)', 'All tool lists', 'Then the first calls'],
    [
      row('editors start their own', direct),
      row('mcpkeep, servers never seen', firstEver),
      row('mcpkeep, servers known, none running', later),
      row('the same, daemon just restarted', restarted),
      ratios('known / their own', later),
      ratios('just restarted / their own', restarted),
    ],
  );
}
