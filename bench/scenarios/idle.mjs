// What a daemon with 15 servers costs while nobody calls.
import { setTimeout as sleep } from 'node:timers/promises';
import { ECHO, Mcpkeep } from '../lib/gateways.mjs';
import { cpuSeconds, resident, threads } from '../lib/proc.mjs';
import { megabytes, percent, table } from '../lib/report.mjs';

const NAMES = Array.from({ length: 15 }, (_, n) => `server${n}`);

export async function idle(seconds) {
  const servers = Object.fromEntries(NAMES.map((name) => [name, { command: ECHO, args: ['33'] }]));
  const unused = await new Mcpkeep(servers).start();
  const used = await new Mcpkeep(servers).start();
  for (const name of NAMES) {
    const client = await used.client(name).open();
    await client.listen();
    await client.tools();
    await client.echo();
  }
  await sleep(seconds * 1000);

  const watched = seconds * 4;
  const watch = async (label, { pid }) => {
    const before = cpuSeconds(pid);
    await sleep(watched * 1000);
    return [label, percent((cpuSeconds(pid) - before) / watched, 2), megabytes(resident(pid)), threads(pid)];
  };
  table(
    ['15 servers', `Share of a core over ${watched} s`, 'Resident', 'Threads'],
    await Promise.all([watch('no client', unused), watch('all running, each with a session and a stream', used)]),
  );
}
