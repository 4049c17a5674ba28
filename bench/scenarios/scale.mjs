// The usual size and ten times that: every server runs, and every session holds a stream.
import { ECHO, Mcpkeep } from '../lib/gateways.mjs';
import { load, part } from '../lib/load.mjs';
import { resident } from '../lib/proc.mjs';
import { count, median, megabytes, millis, ratio, table } from '../lib/report.mjs';
import { timed } from '../lib/sandbox.mjs';

const TOOLS_PER_SERVER = 34;

async function measure(servers, sessions, seconds) {
  const names = Array.from({ length: servers }, (_, n) => `server${n}`);
  const definition = { command: ECHO, args: [String(TOOLS_PER_SERVER)], sharing: 'shared' };
  const daemon = await new Mcpkeep(Object.fromEntries(names.map((name) => [name, definition]))).start();
  const connect = async (n) => {
    const client = await daemon.client(names[n % servers]).open();
    await client.tools();
    return client;
  };
  let client;
  for (let n = 0; n < sessions; n++) {
    client = await (await connect(n)).listen();
    await client.echo();
  }

  // Only the last tenth counts, so that both sizes are timed on warm code.
  const connects = [];
  for (let n = 0; n < 250 * seconds; n++) {
    let visitor;
    connects.push(await timed(async () => (visitor = await connect(n))));
    await visitor.close();
  }
  await load(client, { connections: 32, seconds: part(seconds, 0.5) });
  const busy = await load(client, { connections: 32, seconds: part(seconds, 0.5) });
  const calls = await load(client, { connections: 1, seconds: part(seconds, 0.375) });
  const memory = resident(daemon.pid);
  daemon.sandbox.close();
  return {
    label: `${servers} servers, ${count(sessions)} sessions, ${count(servers * TOOLS_PER_SERVER)} tools`,
    figures: [busy.rate, calls.median, median(connects.slice(-25 * seconds)), memory],
  };
}

export async function scale(seconds) {
  const usual = await measure(15, 200, seconds);
  const tenfold = await measure(150, 2000, seconds);
  const row = ({ label, figures: [rate, call, connect, memory] }) => [label, count(rate), millis(call), millis(connect), megabytes(memory)];
  table(
    ['', 'Calls/s, 32 connections', 'Median call', 'Median connect and list', 'Resident'],
    [row(usual), row(tenfold), ['tenfold / usual', ...tenfold.figures.map((figure, n) => ratio(figure, usual.figures[n]))]],
  );
}
