// The batch of pooling changes that waits, or the one that ended last.
import { serverPath } from '../lib/api.js';
import { h, useEffect, useState } from '../lib/dom.js';
import { change } from '../lib/live.js';
import { Action } from '../parts/action.js';
import { Banner } from '../parts/basics.js';

export const savePooling = (name, body) => change(serverPath('admin', name, 'pooling'), body, { 'x-mcp-pooling-batch': '1' });

const described = ({ changes }) =>
  changes.map(({ name, mode, minWarm }) => `${name} → ${mode}${mode === 'pool' && minWarm ? ` of ${minWarm}` : ''}`).join(', ');

function Countdown({ to }) {
  const [, tick] = useState();
  useEffect(() => {
    const timer = setInterval(() => tick({}), 250);
    return () => clearInterval(timer);
  }, []);
  return `Applies in ${Math.max(0, Math.ceil((to - Date.now()) / 1000))} s:`;
}

function Batch({ batch, revision }) {
  const undo = (label) =>
    batch.undoId && h(Action, { key: label, run: () => savePooling(batch.changes[0].name, { undoId: batch.undoId, revision }) }, label);
  switch (batch.status) {
    case 'pending': {
      const actions = [undo('Cancel'), h(Action, { class: 'primary', run: () => change('/admin/reload') }, 'Reload now')];
      return h(Banner, { tone: 'info', title: h(Countdown, { to: batch.applyAt }), actions }, described(batch));
    }
    case 'applying':
      return h(Banner, { tone: 'info', title: 'Applying:' }, described(batch));
    case 'applied':
      return h(Banner, { tone: 'ok', title: 'Applied:', actions: undo('Undo') }, described(batch));
    case 'cancelled':
      return h(Banner, { tone: 'idle', title: 'Cancelled:' }, described(batch));
    default:
      return h(Banner, { tone: 'bad', title: 'Not applied:' }, described(batch), h('pre.cause', batch.error));
  }
}

export const Batches = ({ prewarm: { batches, revision, saveWarning } }) => [
  saveWarning && h(Banner, { tone: 'warn', title: 'Saving:' }, saveWarning),
  batches.length > 0 && h(Batch, { batch: batches[0], revision }),
];
