// A server's load, processes and clients.
import { h } from '../lib/dom.js';
import { ago, bytes, millis, span, words } from '../lib/format.js';
import { Badge, Card, Empty, Facts, orNone } from '../parts/basics.js';
import { Charts } from '../parts/charts.js';
import { Table } from '../parts/table.js';

const PHASE_TONES = { ready: 'ok', starting: 'info', candidate: 'info', draining: 'warn' };

const PID = { title: 'PID', class: 'mono', onlyIf: ({ pid }) => pid, cell: ({ pid }) => orNone(pid) };
const PROJECT = { title: 'Project', class: 'wide clip', onlyIf: ({ project }) => project, cell: ({ project }) => orNone(project) };

const noteOf = ({ note, anonymous }) => note ?? (anonymous && 'No session: its windows look alike.');

const UPSTREAMS = [
  PID,
  { title: 'Phase', cell: ({ phase }) => h(Badge, { tone: PHASE_TONES[phase] }, phase) },
  { title: 'Protocol', class: 'wide', cell: ({ revision }) => orNone(revision) },
  PROJECT,
  { title: 'Generation', class: 'num wide', cell: ({ generation }) => generation },
  { title: 'Clients', class: 'num', cell: ({ clients }) => clients },
  { title: 'Running', class: 'num wide', cell: ({ running }) => running },
  { title: 'Memory', class: 'num', onlyIf: ({ usage }) => usage, cell: ({ usage }) => bytes(usage?.memoryBytes) },
  { title: 'CPU time', class: 'num wide', onlyIf: ({ usage }) => usage, cell: ({ usage }) => millis(usage?.cpuMs) },
];

const CLIENTS = [
  { title: 'Name', class: 'clip', cell: ({ name }) => name },
  { title: 'Protocol', class: 'wide', cell: ({ revision }) => revision },
  PROJECT,
  PID,
  { title: 'Note', class: 'wrap muted', onlyIf: noteOf, cell: (client) => orNone(noteOf(client)) },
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
