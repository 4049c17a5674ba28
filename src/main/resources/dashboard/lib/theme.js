// Light or dark: the system's choice, unless the user has made another.
import { cell } from './cell.js';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const system = () => (systemIsDark.matches ? 'dark' : 'light');

export const theme = cell(null);

function apply() {
  const chosen = localStorage.getItem('theme') ?? system();
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}

export function toggleTheme() {
  const next = theme.get() === 'dark' ? 'light' : 'dark';
  if (next === system()) localStorage.removeItem('theme');
  else localStorage.setItem('theme', next);
  apply();
}

/** A colour of the theme as a canvas needs it, which knows no variables. */
export function color(name, opacity = 1) {
  const probe = document.body.appendChild(document.createElement('i'));
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved.replace(')', `, ${opacity})`);
}

systemIsDark.addEventListener('change', apply);
apply();
