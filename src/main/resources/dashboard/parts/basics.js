// Small pieces that every view uses.
import { h } from '../lib/dom.js';
import { NONE } from '../lib/format.js';

/** `tone` is ok, warn, bad, info or idle. */
export const Badge = ({ tone = 'idle', children }) => h('span.badge', { class: tone }, children);

export const Status = ({ tone, children }) => h('span.status', { class: tone }, h('i.dot'), children);

export const Card = ({ title, aside, children, ...props }) =>
  h('section.card', props, title && h('header', h('h2', title), h('div.aside', aside)), children);

export const Empty = ({ title, children }) => h('div.empty', h('strong', title), children && h('p', children));

export const Stat = ({ label, value, tone, children }) =>
  h('div.stat', h('dt', label), h('dd.value', { class: tone }, value), h('dd.hint', { title: typeof children === 'string' ? children : undefined }, children ?? '\u00a0'));

export const Banner = ({ tone, title, actions, children }) =>
  h(
    'div.banner',
    { class: tone, role: tone === 'bad' ? 'alert' : 'status' },
    h('div', h('strong', title), ' ', children),
    actions && h('div.actions', actions),
  );

export const Heading = ({ title, actions, children }) =>
  h('div.heading', h('div', h('h1', title), children && h('p.muted', children)), h('div.actions', actions));

/** Our own advice, in which commands and keys stand between backticks. */
export const Prose = ({ text }) => text.split('`').map((piece, index) => (index % 2 ? h('code', piece) : piece));

export const Filter = ({ value, onChange, label }) =>
  h('input.filter', {
    type: 'search',
    placeholder: label,
    'aria-label': label,
    spellcheck: false,
    value,
    onInput: (event) => onChange(event.target.value),
  });

/** `options` are pairs of value and label. */
export const Choice = ({ value, onChange, label, options }) =>
  h(
    'select',
    { 'aria-label': label, value, onChange: (event) => onChange(event.target.value) },
    options.map(([option, name]) => h('option', { key: option, value: option }, name)),
  );

/** `rows` are pairs of label and value; those with no value are left out. */
export const Facts = ({ rows }) =>
  h('dl.facts', rows.filter(([, value]) => value).map(([label, value]) => h('div', h('dt', label), h('dd', value))));

const LONGEST_SHOWN = 100_000;

const LONGEST_COLORED = 20_000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false|null)/;

const kindOf = (token) => (token.endsWith(':') ? 'json-key' : token.startsWith('"') ? 'json-string' : 'json-literal');

const colored = (json) => json.split(JSON_TOKEN).map((piece, index) => (index % 2 ? h('span', { class: kindOf(piece) }, piece) : piece));

/** Text as it came, or a value as JSON. A browser stalls on megabytes, so the rest is counted. */
export function Code({ value }) {
  const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2);
  const rest = text.length - LONGEST_SHOWN;
  const shown = text !== value && text.length <= LONGEST_COLORED ? colored(text) : text.slice(0, LONGEST_SHOWN);
  return h('pre.code', { tabIndex: 0 }, shown, rest > 0 && h('em', `\n… and ${rest} more characters`));
}

export const orNone = (value) => value || h('span.faint', NONE);
