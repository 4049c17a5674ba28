// How a server's generations followed each other.
import { h } from '../lib/dom.js';
import { moment, words } from '../lib/format.js';
import { Badge, Card, Empty, Facts } from '../parts/basics.js';

const TONES = { started: 'info', committed: 'ok', proven: 'ok', failed: 'bad', 'rolled-back': 'warn' };
const CHANGES = [['added', '+', 'ok'], ['removed', '−', 'bad'], ['reworded', '~', 'warn']];

const toolChanges = (tools) =>
  CHANGES.flatMap(([kind, sign, tone]) => tools[kind].map((name) => h('code', { class: tone, title: kind }, `${sign} ${name}`)));

const Step = ({ at, step, cause, generation, version, detail, tools }) =>
  h(
    'li',
    h('time', moment(at)),
    h('span', h(Badge, { tone: TONES[step] }, words(step))),
    h(
      'div',
      h('strong', `Generation ${generation}`, version && `, ${version}`),
      h('span.muted', ` · ${words(cause)}`),
      detail && h('p.muted.lines', detail),
      h('div.changes', toolChanges(tools)),
    ),
  );

function Versions({ rollout, update }) {
  const rows = [
    ['Next retry', rollout.retryAt && moment(rollout.retryAt)],
    ['Updates', update?.mode],
    ['Active version', update?.active],
    ['Candidate', update?.candidate],
    ['Available', update?.available],
    ['Failed versions', update?.failed?.join(', ')],
    ['Next check', update?.nextCheckAt && moment(update.nextCheckAt)],
    ['Last check failed', update?.error],
  ];
  return rows.some(([, value]) => value) && h(Card, { title: 'Versions' }, h(Facts, { rows }));
}

export const Rollouts = ({ server: { rollout, update } }) => [
  h(Versions, { rollout, update }),
  h(
    Card,
    rollout.history.length
      ? h('ol.steps', rollout.history.map((step) => h(Step, step)))
      : h(Empty, { title: 'No rollouts yet' }, 'A config edit, a restart or an update replaces the server, and each step is listed here.'),
  ),
];
