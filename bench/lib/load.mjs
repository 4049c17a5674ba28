// Steady calls to the echo server. A wrong reply or a broken connection fails the measurement.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ECHO } from './gateways.mjs';
import { ROOT } from './sandbox.mjs';

const nextIds = new WeakMap();

async function measure(program, args) {
  const { stdout, stderr } = await promisify(execFile)(program, args.map(String));
  const { calls, wrong, seconds, p50Us, p99Us } = JSON.parse(stdout.trim().split('\n').at(-1));
  if (wrong > 0) throw new Error(`${wrong} of ${calls} replies were wrong or lost ${stderr}`);
  return { calls, rate: calls / seconds, median: p50Us / 1000, p99: p99Us / 1000 };
}

/** Through a gateway, on an open client's session. */
export async function load(client, { connections, seconds, pad = 0 }) {
  const call = client.message('tools/call', { name: 'echo', arguments: { text: '$ID', pad } }, '$ID');
  const headers = Object.entries(client.headersFor(call)).flatMap(([name, value]) => ['-H', `${name}: ${value}`]);
  // A session must not see an id twice.
  const firstId = nextIds.get(client) ?? 100_000_000;
  const figures = await measure('wrk', [
    ...['-t', 1, '-c', connections, '-d', seconds, '--timeout', 30, '-s', join(ROOT, 'bench/load/calls.lua')],
    ...[...headers, client.url, '--', JSON.stringify(call).replace('"$ID"', '$$ID'), firstId, pad],
  ]);
  nextIds.set(client, firstId + figures.calls + 1000);
  if (figures.calls === 0) throw new Error(`no reply came in ${seconds} s`);
  return figures;
}

/** Straight down the server's pipes. */
export const directLoad = ({ connections, seconds, pad = 0 }) =>
  measure(join(ROOT, 'target/bench/pipe'), [ECHO, connections, seconds, pad]);

/** A share of the run's unit of time, in the whole seconds that wrk takes. */
export const part = (seconds, share) => Math.ceil(seconds * share);
