// One request of the traffic list.
import { h } from '../lib/dom.js';
import { bytes, millis, moment, words } from '../lib/format.js';
import { useFetched } from '../lib/load.js';
import { href } from '../lib/route.js';
import { Badge, Card, Code, Facts } from '../parts/basics.js';

const TONES = { ok: 'ok', cancelled: 'idle', 'tool-error': 'warn', refused: 'warn' };

export const Outcome = ({ outcome }) => h(Badge, { tone: TONES[outcome] ?? 'bad' }, words(outcome));

function Payloads({ call, capturing }) {
  const { data, error } = useFetched(`/api/traffic/${call.id}`, [capturing]);
  if (!data && !error) return null;
  if (!data?.captured) {
    const why = capturing ? 'It ran before capture began, or has made room for newer ones.' : 'Switch capture on, and run it again.';
    return h('p.muted', `No payload is kept for this request. ${why}`);
  }
  const payload = (title, value) => [h('h3', title), value ? h(Code, { value }) : h('p.muted', 'None, or too large to keep.')];
  return [payload('Request', data.request), payload('Reply', data.reply)];
}

export const CallDetail = ({ call, capturing, onClose }) =>
  h(
    Card,
    {
      class: 'detail',
      title: h('span.mono', call.tool ?? call.method),
      aside: [h(Outcome, { outcome: call.outcome }), h('button.plain', { 'data-close': true, 'aria-label': 'Close', onClick: onClose }, '×')],
    },
    h(Facts, {
      rows: [
        ['Server', h('a', { href: href('servers', call.server) }, call.server)],
        ['Client', call.client],
        ['Ended', `${moment(call.at)}, after ${millis(call.durationMs)}`],
        ['Size', `${bytes(call.requestBytes)} sent, ${bytes(call.replyBytes)} back`],
      ],
    }),
    h('div.body', call.error && h('pre.cause', call.error), h(Payloads, { call, capturing })),
  );
