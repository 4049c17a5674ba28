// Small calls on one session: rate, latency and memory. A gateway is measured once in a run, whoever needs it.
import { ECHO, Mcpkeep, PEERS } from '../lib/gateways.mjs';
import { directLoad, load, part } from '../lib/load.mjs';
import { resident } from '../lib/proc.mjs';
import { count, megabytes, millis, ratio, table } from '../lib/report.mjs';

const HEADS = ['', 'Calls/s, 32 connections', 'p99, 32', 'Median, 1 connection', 'p99, 1', 'Resident after load'];

/** The middle one of three, so that one busy moment of the machine does not decide. */
async function middleRun(client, options) {
  const runs = [await load(client, options), await load(client, options), await load(client, options)];
  return runs.sort((a, b) => a.rate - b.rate)[1];
}

async function throughGateway(gateway, seconds, options) {
  await gateway.start();
  const client = await gateway.client('echo', options).open();
  await client.tools();
  await load(client, { connections: 32, seconds });
  const busy = await middleRun(client, { connections: 32, seconds: part(seconds, 0.5) });
  const single = await middleRun(client, { connections: 1, seconds: part(seconds, 0.25) });
  const memory = resident(gateway.pid);
  gateway.sandbox.close();
  return { busy, single, memory };
}

const MEASUREMENTS = {
  'direct pipe': async (seconds) => ({
    busy: await directLoad({ connections: 32, seconds: part(seconds, 0.25) }),
    single: await directLoad({ connections: 1, seconds: part(seconds, 0.25) }),
  }),
  mcpkeep: (seconds) => throughGateway(new Mcpkeep(), seconds),
  'mcpkeep, 2026-07-28': (seconds) => throughGateway(new Mcpkeep(), seconds, { modern: true }),
  'mcpkeep, shared': (seconds) => throughGateway(new Mcpkeep({ echo: { command: ECHO, sharing: 'shared' } }), seconds),
  ...Object.fromEntries(Object.entries(PEERS).map(([name, peer]) => [name, (seconds) => throughGateway(peer(), seconds)])),
};
const measured = {};

/** Prints the rows, then the subject's ratio to the best of the rivals in each column. */
async function compare(seconds, subject, rivals, ratioLabel, others = []) {
  const names = [...others, subject, ...rivals];
  for (const name of names) measured[name] ??= await MEASUREMENTS[name](seconds);
  const columns = [
    [({ busy }) => busy.rate, count, Math.max],
    [({ busy }) => busy.p99, millis, Math.min],
    [({ single }) => single.median, millis, Math.min],
    [({ single }) => single.p99, millis, Math.min],
    [({ memory }) => memory, (bytes) => (bytes ? megabytes(bytes) : ''), Math.min],
  ];
  const row = (name) => [name, ...columns.map(([figure, format]) => format(figure(measured[name])))];
  const ratios = columns.map(([figure, , best]) =>
    ratio(figure(measured[subject]), best(...rivals.map((name) => figure(measured[name])))),
  );
  table(HEADS, [...names.map(row), [ratioLabel, ...ratios]]);
}

const peers = Object.keys(PEERS);

export const relay = (seconds) => compare(seconds, 'mcpkeep', peers, 'mcpkeep / better peer', ['direct pipe']);
export const shared = (seconds) => compare(seconds, 'mcpkeep, shared', peers, 'shared / better peer');
export const modern = (seconds) => compare(seconds, 'mcpkeep, 2026-07-28', ['mcpkeep'], '2026-07-28 / 2025-11-25');
