// A server's load, processes and clients.
import { h } from '../lib/dom.js';
import { ago, bytes, millis, span, words } from '../lib/format.js';
import { Badge, Card, Empty, Facts, orNone } from '../parts/basics.js';
import { Charts } from '../parts/charts.js';
import { Table } from '../parts/table.js';

const PHASE_TONES = { ready: 'ok', starting: 'info', candidate: 'info', draining: 'warn' };

const UPSTREAMS = [
  { title: 'PID', class: 'mono', cell: ({ pid }) => orNone(pid) },
  { title: 'Phase', cell: ({ phase }) => h(Badge, { tone: PHASE_TONES[phase] }, phase) },
  { title: 'Protocol', class: 'wide', cell: ({ revision }) => orNone(revision) },
  { title: 'Project', class: 'wide clip', cell: ({ project }) => orNone(project) },
  { title: 'Generation', class: 'num wide', cell: ({ generation }) => generation },
  { title: 'Clients', class: 'num', cell: ({ clients }) => clients },
  { title: 'Running', class: 'num wide', cell: ({ running }) => running },
  { title: 'Memory', class: 'num', cell: ({ usage }) => bytes(usage?.memoryBytes) },
  { title: 'CPU time', class: 'num wide', cell: ({ usage }) => millis(usage?.cpuMs) },
];

const CLIENTS = [
  { title: 'Name', class: 'clip', cell: ({ name }) => name },
  { title: 'Protocol', class: 'wide', cell: ({ revision }) => revision },
  { title: 'Project', class: 'wide clip', cell: ({ project }) => orNone(project) },
  { title: 'PID', class: 'mono', cell: ({ pid }) => orNone(pid) },
  { title: 'Note', class: 'wrap muted', cell: ({ note, anonymous }) => orNone(note ?? (anonymous && 'No session: its windows look alike.')) },
  { title: 'Running', class: 'num wide', cell: ({ calls }) => calls },
];

function credentialOf({ credential, tokenExpiresIn }) {
  const left = tokenExpiresIn == null ? null : `${span(tokenExpiresIn)} left`;
  return credential && [credential.source, words(credential.state), left].filter(Boolean).join(', ');
}

export function Activity({ server }) {
  const { name, upstreams, clientDetails, spawn } = server;
  return [
    h(Charts, { server: name }),
    h(
      Card,
      { title: server.type === 'http' ? 'Connections' : 'Processes' },
      upstreams.length ? h(Table, { columns: UPSTREAMS, rows: upstreams }) : h(Empty, { title: 'None at the moment' }, 'The first call starts one.'),
    ),
    h(Card, { title: 'Clients' }, clientDetails.length ? h(Table, { columns: CLIENTS, rows: clientDetails }) : h(Empty, { title: 'None connected' })),
    h(
      Card,
      { title: 'Details' },
      h(Facts, {
        rows: [
          ['Endpoint', h('code', `${location.origin}/${encodeURIComponent(name)}/mcp`)],
          ['Remote URL', server.url && h('code', server.url)],
          ['Credential', credentialOf(server)],
          ['Last success', ago(server.health.lastSuccessSec)],
          ['Last failure', ago(server.health.lastErrorSec)],
          ['Starts', spawn && `${spawn.total}, and ${spawn.failures} failed`],
          ['Memory lost', server.memoryLostSec != null && `${ago(server.memoryLostSec)}, when a process ended under its clients`],
        ],
      }),
    ),
  ];
}
