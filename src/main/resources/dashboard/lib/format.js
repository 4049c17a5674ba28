// Figures as people read them.

export const NONE = '–';

const short = (value) => (value >= 100 ? Math.round(value) : Number(value.toPrecision(value >= 10 ? 3 : 2)));

export const count = (value) => (value == null ? NONE : value.toLocaleString('en-US'));

export const compact = (value) => (value < 1000 ? String(short(value)) : value.toLocaleString('en-US', { notation: 'compact' }));

export const plural = (value, noun, nouns = `${noun}s`) => `${count(value)} ${value === 1 ? noun : nouns}`;

export function bytes(value) {
  if (value == null) return NONE;
  const power = Math.min(3, Math.floor(Math.log2(Math.max(value, 1)) / 10));
  return `${short(value / 1024 ** power)} ${['B', 'KB', 'MB', 'GB'][power]}`;
}

export function millis(value) {
  if (value == null) return NONE;
  if (value < 1000) return `${short(value)} ms`;
  return value < 120_000 ? `${short(value / 1000)} s` : span(value / 1000);
}

export function span(seconds) {
  if (seconds < 60) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

export const ago = (seconds) => (seconds == null ? 'never' : seconds < 3 ? 'just now' : `${span(seconds)} ago`);

export const clock = (time) => new Date(time).toLocaleTimeString('en-GB');

export function moment(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? clock(time) : `${date.toLocaleDateString('en-GB', { day: 'numeric', month: 'short' })} ${clock(time)}`;
}

/** `backing-off` is `backing off`. */
export const words = (constant) => constant.replaceAll('-', ' ');

export const sum = (items, figure) => items.reduce((total, item) => total + (figure(item) ?? 0), 0);

/** Whether every word of the filter is somewhere in the texts. */
export function matches(filter, ...texts) {
  const all = texts.join(' ').toLowerCase();
  return filter.toLowerCase().split(/\s+/).every((word) => all.includes(word));
}
