// The live log, of one server or of all.
import { stream } from '../lib/api.js';
import { h, useEffect, useLayoutEffect, useRef, useState } from '../lib/dom.js';
import { matches, moment } from '../lib/format.js';
import { repeat } from '../lib/repeat.js';
import { href } from '../lib/route.js';
import { Card, Empty, Filter } from './basics.js';

const KEPT = 1000;
const REDRAW_MS = 100;
const TROUBLE = /^(could not|cannot|exited code|(\w*error|fatal|panic|traceback)\b)/i;
const RECORD = /^\[mcp-bridge\] (\S+) (?:\[([^\n]*?)\] )?([^]*)$/;

function useRecords(server) {
  const [records, setRecords] = useState([]);
  useEffect(() => {
    const path = server ? `/api/logs?server=${encodeURIComponent(server)}` : '/api/logs';
    let [kept, known, serial, redraw] = [[], new Set(), 0, null];
    function add(raw) {
      if (known.has(raw)) return;
      const [, time, source, text = raw] = RECORD.exec(raw) ?? [];
      kept.push({ key: serial++, raw, time, source, text: text.replaceAll('\n  ', '\n') });
      redraw ??= setTimeout(() => {
        redraw = null;
        kept = kept.slice(-KEPT);
        setRecords([...kept]);
      }, REDRAW_MS);
    }
    // Each connection begins with records that may have been seen.
    const onOpen = () => (known = new Set(kept.map(({ raw }) => raw)));
    return repeat((signal) => stream(path, { signal, onOpen }, add), 1000);
  }, [server]);
  return records;
}

export function Log({ server }) {
  const [filter, setFilter] = useState('');
  const [pane, isAtEnd] = [useRef(), useRef(true)];
  const records = useRecords(server).filter(({ raw }) => matches(filter, raw));
  useLayoutEffect(() => {
    if (isAtEnd.current) pane.current.scrollTop = pane.current.scrollHeight;
  });
  const onScroll = ({ target }) => (isAtEnd.current = target.scrollHeight - target.scrollTop - target.clientHeight < 24);
  const line = ({ key, time, source, text }) =>
    h(
      'div.record',
      { key, class: TROUBLE.test(text) && 'trouble' },
      h('time', { title: time }, time && moment(time)),
      !server && (source ? h('a.source', { href: href('servers', source, 'log'), tabIndex: -1 }, source) : h('span.source.muted', 'mcpkeep')),
      h('span.text', text),
    );
  return h(
    Card,
    h('div.toolbar', h(Filter, { label: 'Filter the log', value: filter, onChange: setFilter })),
    h(
      'div.log',
      { ref: pane, onScroll, tabIndex: 0, role: 'log', 'aria-live': 'off' },
      records.map(line),
      records.length === 0 &&
        (filter
          ? h(Empty, { title: 'No record matches' })
          : h(Empty, { title: 'Nothing logged yet' }, 'Starts, stops and whatever a server writes to stderr appear here.')),
    ),
  );
}
