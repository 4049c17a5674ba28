// `mcpkeep connect`, the stdio shim, in front of a running daemon.
import { once } from 'node:events';
import { StdioClient } from '../lib/clients.mjs';
import { LAUNCHER, Mcpkeep } from '../lib/gateways.mjs';
import { part } from '../lib/load.mjs';
import { resident } from '../lib/proc.mjs';
import { median, megabytes, millis, table } from '../lib/report.mjs';
import { timed } from '../lib/sandbox.mjs';

const CALLS = 1000;

async function session(daemon) {
  let client;
  const firstReply = await timed(() => {
    client = new StdioClient(daemon.sandbox.spawn(LAUNCHER, ['connect', 'echo', '--port', daemon.port]));
    return client.open();
  });
  await client.tools();
  const latencies = [];
  for (let n = 0; n < CALLS; n++) latencies.push(await timed(() => client.echo(`call ${n}`)));
  const memory = resident(client.child.pid);
  client.child.stdin.end();
  await once(client.child, 'exit');
  return { firstReply, latency: median(latencies), memory };
}

export async function shim(seconds) {
  const daemon = await new Mcpkeep().start();
  await (await daemon.client().open()).tools();
  const sessions = [];
  for (let round = 0; round < part(seconds, 0.6); round++) sessions.push(await session(daemon));
  const middle = (figure) => median(sessions.map((each) => each[figure]));
  table(
    ['', 'Start to first reply', 'Median call', `Resident after ${CALLS} calls`],
    [['mcpkeep connect', millis(middle('firstReply')), millis(middle('latency')), megabytes(middle('memory'))]],
  );
}
