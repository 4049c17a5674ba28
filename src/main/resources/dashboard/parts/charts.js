// Rate and latency over the last quarter of an hour.
import { h, useEffect, useRef } from '../lib/dom.js';
import { compact, millis, sum } from '../lib/format.js';
import { usePolled } from '../lib/load.js';
import { color, theme } from '../lib/theme.js';
import uPlot from '../vendor/uplot.js';
import { Card } from './basics.js';

const HEIGHT = 150;
const minute = (seconds) => new Date(seconds * 1000).toLocaleTimeString('en-GB', { timeStyle: 'short' });

const fromZero = { range: (_plot, _min, max) => [0, max ? max * 1.1 : 1] };

/** One cold start takes a thousand times as long as a call, and would flatten a linear scale. */
const byPowersOfTen = {
  distr: 3,
  range: (_plot, min, max) => (max ? [10 ** Math.floor(Math.log10(min)), 10 ** (Math.floor(Math.log10(max)) + 1)] : [1, 1000]),
};

function powersOfTen(_plot, _axis, min, max) {
  const [low, high] = [min, max].map((bound) => Math.round(Math.log10(bound)));
  const step = Math.ceil((high - low) / 5);
  return Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, at) => 10 ** (low + at * step));
}

/** A value between two gaps has no line to show it. */
const lonePoints = ({ data }, line) => data[line].flatMap((value, at, all) => (value != null && all[at - 1] == null && all[at + 1] == null ? at : []));

function options({ lines, format, filled, logarithmic }, width, onHover) {
  const axis = { stroke: color('muted'), font: '11px system-ui, sans-serif', ticks: { show: false } };
  return {
    width,
    height: HEIGHT,
    padding: [10, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { size: 6 } },
    scales: { y: logarithmic ? byPowersOfTen : fromZero },
    axes: [
      { ...axis, size: 28, space: 70, grid: { show: false }, values: (_, ticks) => ticks.map(minute) },
      {
        ...axis,
        ...(logarithmic && { splits: powersOfTen, filter: (_, ticks) => ticks }),
        size: logarithmic ? 62 : 44,
        space: 26,
        grid: { stroke: color('line'), width: 1 },
        values: (_, ticks) => ticks.map(format),
      },
    ],
    series: [
      {},
      ...lines.map(({ tone }) => ({
        stroke: color(tone),
        fill: filled ? color(tone, 0.14) : undefined,
        width: 1.5,
        points: { show: false, filter: lonePoints, size: 4, width: 0, fill: color(tone) },
      })),
    ],
    hooks: { setCursor: [onHover] },
  };
}

function Chart({ title, data, hasCalls, ...look }) {
  const [frame, legend, plot] = [useRef(), useRef(), useRef()];
  function showValues({ cursor, data: columns }) {
    legend.current?.querySelectorAll('b').forEach((figure, line) => {
      const value = cursor.idx == null ? null : columns[line + 1][cursor.idx];
      figure.textContent = value == null ? '' : look.format(value);
    });
  }
  useEffect(() => {
    const chart = new uPlot(options(look, frame.current.clientWidth, showValues), data, frame.current);
    const sizes = new ResizeObserver(([{ contentRect }]) => chart.setSize({ width: contentRect.width, height: HEIGHT }));
    sizes.observe(frame.current);
    plot.current = chart;
    return () => {
      sizes.disconnect();
      chart.destroy();
    };
  }, [theme.use()]);
  useEffect(() => plot.current.setData(data), [data]);

  const keys = look.lines.map(({ label, tone }) => h('span.key', { class: tone }, h('i.dot'), label, h('b')));
  return h(
    Card,
    { title, aside: h('div.legend', { ref: legend }, keys) },
    h(
      'div.chart',
      { class: !hasCalls && 'blank', role: 'img', 'aria-label': `${title}, over the last 15 minutes` },
      h('div', { ref: frame }),
      !hasCalls && h('p', 'No tool calls in the last 15 minutes'),
    ),
  );
}

/** For one server, or for all. */
export function Charts({ server }) {
  const history = usePolled(server ? `/api/history?server=${encodeURIComponent(server)}` : '/api/history', 2500);
  const { from, stepMs, calls = [], errors = [], p50Ms = [], p95Ms = [] } = history ?? {};
  const times = calls.map((_, step) => (from + step * stepMs) / 1000);
  // The last step is not over, and would look like a drop.
  const rate = (counts) => counts.map((count, step) => (step < counts.length - 1 ? (count * 1000) / stepMs : null));
  const positive = (values) => values.map((value) => (value == null ? null : Math.max(value, 0.01)));
  const hasCalls = sum(calls, Number) > 0;
  return h(
    'div.charts',
    h(Chart, {
      title: 'Calls per second',
      hasCalls,
      filled: true,
      format: compact,
      lines: [{ label: 'all', tone: 'info' }, { label: 'errors', tone: 'bad' }],
      data: [times, rate(calls), rate(errors).map((value, step) => (errors[step] || errors[step - 1] || errors[step + 1] ? value : null))],
    }),
    h(Chart, {
      title: 'Latency',
      hasCalls,
      logarithmic: true,
      format: millis,
      lines: [{ label: 'median', tone: 'info' }, { label: 'p95', tone: 'amber' }],
      data: [times, positive(p50Ms), positive(p95Ms)],
    }),
  );
}

export function Sparkline({ values }) {
  const most = Math.max(...values, 1);
  const bar = (value, at) => {
    const height = value ? Math.max(2, (value / most) * 16) : 1;
    return h('rect', { class: !value && 'zero', x: at * 4, y: 16 - height, width: 3, height });
  };
  return h('svg.sparkline', { viewBox: '0 0 59 16', 'aria-hidden': true }, values.map(bar));
}
