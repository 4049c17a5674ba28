// Where the user is: the parts of the URL's fragment.
import { cell } from './cell.js';

function current() {
  try {
    return location.hash.startsWith('#/') ? location.hash.slice(2).split('/').map(decodeURIComponent) : [''];
  } catch {
    return [''];
  }
}

export const route = cell(current());

export const href = (...parts) => `#/${parts.map(encodeURIComponent).join('/')}`;

addEventListener('hashchange', () => route.set(current()));
