// Trades the code of `mcpkeep dashboard` for a session. The page keeps one half of it; the other is a cookie.
import { cell } from './cell.js';

/** Why the last link was of no use. */
export const linkRefusal = cell(null);

export const sessionHeaders = () => ({ 'X-Mcpkeep-Dashboard': localStorage.getItem('session') ?? '' });

/** Tells whether a session has begun. */
export async function redeemCode() {
  const code = /^#code=(.*)/.exec(location.hash)?.[1];
  if (code === undefined) return false;
  history.replaceState(null, '', '/ui#/');
  try {
    const response = await fetch('/ui/session', { method: 'POST', body: JSON.stringify({ code }) });
    const { key, error } = await response.json();
    linkRefusal.set(error);
    if (key) localStorage.setItem('session', key);
    return Boolean(key);
  } catch {
    linkRefusal.set('The daemon did not answer.');
    return false;
  }
}
