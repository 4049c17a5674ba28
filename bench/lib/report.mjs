// Figures as Markdown.

export const count = (value) => Math.round(value).toLocaleString('en-US');
export const megabytes = (bytes) => `${count(bytes / 2 ** 20)} MB`;
export const millis = (ms) => `${ms >= 100 ? count(ms) : ms.toPrecision(ms < 0.1 ? 2 : 3)} ms`;
export const ratio = (value, base) => `${(value / base).toFixed(value / base >= 10 ? 1 : 2)}x`;
export const percent = (share, digits = 1) => `${(share * 100).toFixed(digits)}%`;

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export function table(heads, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  console.log(['', line(heads), line(heads.map((_, n) => (n === 0 ? '---' : '--:'))), ...rows.map(line)].join('\n'));
}

export function usage(text) {
  console.error(`usage: ${text}`);
  process.exit(2);
}
