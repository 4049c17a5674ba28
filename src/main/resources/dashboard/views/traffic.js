// The latest requests, as they happen.
import { get } from '../lib/api.js';
import { h, useEffect, useRef, useState } from '../lib/dom.js';
import { bytes, clock, matches, millis, plural } from '../lib/format.js';
import { change } from '../lib/live.js';
import { repeat } from '../lib/repeat.js';
import { Action } from '../parts/action.js';
import { Banner, Card, Choice, Empty, Filter, Heading } from '../parts/basics.js';
import { Table } from '../parts/table.js';
import { CallDetail, Outcome } from './call-detail.js';

const KEPT = 500;
const DRAWN = 150;
const AIMING_MS = 1500;

const KINDS = new Map([
  ['All requests', () => true],
  ['Tool calls', ({ tool }) => tool !== null],
  ['Errors', ({ outcome }) => outcome !== 'ok' && outcome !== 'cancelled'],
]);

/** Newest first. Ids start again with each run of the daemon, and so does the list. */
function useCalls(instanceId, paused, pointedAt) {
  const [calls, setCalls] = useState(null);
  const seen = useRef({});
  useEffect(() => {
    if (seen.current.instanceId !== instanceId) seen.current = { instanceId, lastId: 0, calls: [] };
    const list = seen.current;
    async function fetchNew(signal) {
      const answer = await get(`/api/traffic?after=${list.lastId}`, signal);
      if (answer.calls.length > 0) list.calls = [...answer.calls.reverse(), ...list.calls].slice(0, KEPT);
      list.lastId = answer.lastId;
      // Rows hold still while somebody aims at one.
      if (performance.now() - pointedAt.current > AIMING_MS) setCalls(list.calls);
    }
    return paused ? undefined : repeat(fetchNew, 1000);
  }, [instanceId, paused]);
  return calls;
}

const columns = (open) => [
  { title: 'Time', class: 'mono muted wide', cell: ({ at }) => clock(at) },
  { title: 'Client', class: 'clip wide spare', cell: ({ client }) => client },
  { title: 'Server', class: 'clip', cell: ({ server }) => server },
  {
    title: 'Tool or method',
    class: 'clip',
    cell: (call) => h('button.link.mono', { 'data-row': true, class: call.tool === null && 'muted', onClick: () => open(call) }, call.tool ?? call.method),
  },
  { title: 'Outcome', cell: ({ outcome }) => h(Outcome, { outcome }) },
  { title: 'Took', class: 'num', cell: ({ durationMs }) => millis(durationMs) },
  { title: 'Sent', class: 'num muted wide spare', cell: ({ requestBytes }) => bytes(requestBytes) },
  { title: 'Reply', class: 'num muted wide spare', cell: ({ replyBytes }) => bytes(replyBytes) },
];

export function Traffic({ status: { instanceId, capture, servers } }) {
  const [filter, setFilter] = useState('');
  const [kind, setKind] = useState('All requests');
  const [server, setServer] = useState('');
  const [paused, setPaused] = useState(false);
  const [opened, setOpened] = useState(null);
  useEffect(() => setOpened(null), [instanceId]);
  const pointedAt = useRef(-Infinity);
  const calls = useCalls(instanceId, paused, pointedAt);
  const rows = (calls ?? [])
    .filter(KINDS.get(kind))
    .filter((call) => (!server || call.server === server) && matches(filter, call.client, call.server, call.method, call.tool, call.outcome));
  const nothing = calls?.length
    ? h(Empty, { title: 'No request matches' })
    : calls && h(Empty, { title: 'No requests yet' }, 'Use a tool in your editor, or try one on a server’s page.');
  const setCapture = (enabled) => () => change('/admin/capture', { enabled });
  return [
    h(
      Heading,
      { title: 'Traffic', actions: !capture.enabled && h(Action, { run: setCapture(true) }, 'Capture payloads') },
      `The last ${KEPT} requests from all clients.`,
    ),
    capture.enabled &&
      h(
        Banner,
        { tone: 'info', title: 'Capturing payloads', actions: h(Action, { run: setCapture(false) }, 'Stop and forget') },
        `until ${clock(capture.endsAt)}. They stay in memory (${bytes(capture.bytes)} now) and are shown with secrets masked.`,
      ),
    h(
      'div.split.traffic-view',
      { class: opened && 'open' },
      h(
        Card,
        h(
          'div.toolbar',
          h(Filter, { label: 'Filter requests', value: filter, onChange: setFilter }),
          h(Choice, { label: 'Server', value: server, onChange: setServer, options: [['', 'All servers'], ...servers.map(({ name }) => [name, name])] }),
          h(Choice, { label: 'Kind', value: kind, onChange: setKind, options: [...KINDS.keys()].map((name) => [name, name]) }),
          h('button', { 'aria-pressed': paused, onClick: () => setPaused(!paused) }, paused ? 'Resume' : 'Pause'),
        ),
        rows.length
          ? h(Table, {
              columns: columns(setOpened),
              rows: rows.slice(0, DRAWN),
              keyOf: ({ id }) => id,
              isSelected: ({ id }) => id === opened?.id,
              onPointerMove: () => (pointedAt.current = performance.now()),
            })
          : nothing,
        rows.length > DRAWN && h('p.more', `A filter reaches ${plural(rows.length - DRAWN, 'older request')}.`),
      ),
      opened && h(CallDetail, { key: opened.id, call: opened, capturing: capture.enabled, onClose: () => setOpened(null) }),
    ),
  ];
}
