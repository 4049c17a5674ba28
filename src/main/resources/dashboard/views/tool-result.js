// What a tried tool is doing, or has answered.
import { h } from '../lib/dom.js';
import { bytes, millis } from '../lib/format.js';
import { Badge, Code } from '../parts/basics.js';

/** Media is named and not shown: nothing from a server is handed to a decoder. */
function Block({ block }) {
  const text = block?.text ?? block?.resource?.text;
  if (typeof text === 'string') return h(Code, { value: text });
  if (typeof block?.data !== 'string') return h(Code, { value: block ?? null });
  return h('p.muted', `${block.type}: ${block.mimeType}, ${bytes(block.data.length * 0.75)}`);
}

function Progress({ progress, total, message }) {
  const isKnown = Number.isFinite(progress) && Number.isFinite(total);
  return h('div.result', h('progress', isKnown ? { value: progress, max: total } : {}), h('p.muted', typeof message === 'string' ? message : 'Running…'));
}

export function ToolResult({ running, progress, reply, ms }) {
  if (running) return h(Progress, { progress: progress?.progress, total: progress?.total, message: progress?.message });
  const { result, error } = reply;
  const [tone, label] = error ? ['bad', 'error'] : result?.isError ? ['warn', 'tool error'] : ['ok', 'ok'];
  const blocks = Array.isArray(result?.content) ? result.content : [];
  return h(
    'div.result',
    { role: 'status' },
    h('div.title', h(Badge, { tone }, label), h('span.muted', millis(ms))),
    error ? h(Code, { value: String(error.message) }) : blocks.map((block) => h(Block, { block })),
    h('details', { open: !error && blocks.length === 0 }, h('summary', 'Whole reply'), h(Code, { value: error ?? result ?? null })),
  );
}
