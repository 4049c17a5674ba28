// What is broken, then what runs.
import { h, useState } from '../lib/dom.js';
import { NONE, ago, bytes, count, matches, millis, plural, span, sum } from '../lib/format.js';
import { Badge, Card, Empty, Filter, Stat, orNone } from '../parts/basics.js';
import { Charts, Sparkline } from '../parts/charts.js';
import { Problem, ServerLink, ServerState } from '../parts/server-state.js';
import { Table } from '../parts/table.js';

const COLUMNS = [
  { title: 'Server', cell: ({ name }) => h(ServerLink, { name }) },
  { title: 'State', cell: (server) => h('span', { title: server.reason }, h(ServerState, { server })) },
  { title: 'Mode', class: 'wide', cell: ({ type, sharing }) => [h(Badge, sharing), type !== 'stdio' && h(Badge, type)] },
  { title: 'Clients', class: 'num', cell: ({ sessions, clients }) => h('span', { title: clients.join(', ') }, orNone(sessions)) },
  { title: 'Processes', class: 'num wide', cell: ({ usage }) => orNone(usage?.processes) },
  { title: 'Memory', class: 'num', cell: ({ usage }) => orNone(usage && bytes(usage.memoryBytes)) },
  { title: 'Calls', class: 'num wide', cell: ({ calls }) => [h(Sparkline, { values: calls.perMinute }), h('span.figure', orNone(calls.total && count(calls.total)))] },
  { title: 'Errors', class: 'num wide', cell: ({ calls }) => orNone(calls.errors && h('span.bad', count(calls.errors))) },
  { title: 'p95', class: 'num wide', cell: ({ latency }) => orNone(latency && millis(latency.p95Ms)) },
  { title: 'Last used', class: 'num wide muted', cell: ({ lastActivitySec }) => ago(lastActivitySec) },
];

const rank = (server) => (server.problem ? 0 : server.disabled ? 2 : 1);

function Totals({ servers, usage }) {
  const running = servers.filter(({ state }) => state === 'running').length;
  const editors = new Set(servers.flatMap(({ clients }) => clients));
  const total = (figure) => sum(servers, figure);
  return h(
    'dl.stats',
    h(Stat, { label: 'Servers', value: count(servers.length) }, `${running} running`),
    h(Stat, { label: 'Clients', value: count(total((s) => s.sessions)) }, [...editors].join(', ') || 'none connected'),
    h(Stat, { label: 'Calls', value: count(total((s) => s.calls.total)) }, `${total((s) => s.calls.running)} running, ${total((s) => s.calls.queued)} queued`),
    h(Stat, { label: 'Processes', value: count(usage.processes) }, `${total((s) => s.warm)} kept warm`),
    h(Stat, { label: 'Memory', value: usage.memoryBytes ? bytes(usage.memoryBytes) : NONE }, 'in servers’ processes'),
    h(
      Stat,
      { label: 'Saved by sharing', value: usage.savedBytes ? bytes(usage.savedBytes) : NONE, tone: usage.savedBytes > 0 && 'ok' },
      usage.savedProcesses ? `${plural(usage.savedProcesses, 'process', 'processes')} fewer` : 'nothing shared now',
    ),
  );
}

export function Overview({ status }) {
  const [filter, setFilter] = useState('');
  const servers = status.servers.toSorted((one, other) => rank(one) - rank(other) || one.name.localeCompare(other.name));
  const rows = servers.filter(({ name, state, sharing, clients }) => matches(filter, name, state, sharing, ...clients));
  const nothing = servers.length
    ? h(Empty, { title: 'No server matches' })
    : h(Empty, { title: 'No servers yet' }, h('code', 'mcpkeep init'), ' takes over those of your editors, and ', h('code', 'mcpkeep add'), ' adds one.');
  return [
    h('h1.unseen', 'Overview'),
    servers.filter(({ problem }) => problem).map((server) => h(Problem, { key: server.name, server, named: true })),
    h(Totals, { servers, usage: status.usage }),
    h(Charts),
    h(
      Card,
      { title: 'Servers', aside: h(Filter, { label: 'Filter servers', value: filter, onChange: setFilter }) },
      rows.length ? h(Table, { columns: COLUMNS, rows, keyOf: ({ name }) => name }) : nothing,
    ),
    h('footer', `mcpkeep ${status.version} · port ${status.port} · pid ${status.pid} · up ${span(status.uptimeSec)}`),
  ];
}
