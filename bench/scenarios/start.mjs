// From starting the gateway's process to its open port, and on to the answer of a first call.
import { GATEWAYS, PEERS } from '../lib/gateways.mjs';
import { part } from '../lib/load.mjs';
import { median, millis, ratio, table } from '../lib/report.mjs';
import { timed } from '../lib/sandbox.mjs';

async function once(name) {
  const gateway = GATEWAYS[name]();
  const listening = await timed(() => gateway.start());
  const firstCall = await timed(async () => (await gateway.client().open()).echo());
  gateway.sandbox.close();
  return [listening, listening + firstCall];
}

export async function start(seconds) {
  const samples = Object.fromEntries(Object.keys(GATEWAYS).map((name) => [name, []]));
  for (let round = 0; round < part(seconds, 0.6); round++) {
    for (const name of Object.keys(GATEWAYS)) samples[name].push(await once(name));
  }
  const medians = (name) => [0, 1].map((column) => median(samples[name].map((sample) => sample[column])));
  const better = (column) => Math.min(...Object.keys(PEERS).map((name) => medians(name)[column]));
  table(
    ['', 'Port open', 'First call answered'],
    [
      ...Object.keys(GATEWAYS).map((name) => [name, ...medians(name).map(millis)]),
      ['mcpkeep / better peer', ...medians('mcpkeep').map((ms, column) => ratio(ms, better(column)))],
    ],
  );
}
