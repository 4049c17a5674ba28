// Preact with no build step. Children are always text or elements, never markup.
import { h as element, isValidElement } from '../vendor/preact.js';

export { Fragment, render } from '../vendor/preact.js';
export { useEffect, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from '../vendor/hooks.js';

const isProps = (value) => value !== null && typeof value === 'object' && !Array.isArray(value) && !isValidElement(value);

/** `h('div.card.wide', props, ...children)` or `h(Component, props, ...children)`. Props may be left out. */
export function h(type, ...rest) {
  const props = isProps(rest[0]) ? rest.shift() : {};
  if (typeof type !== 'string') return element(type, props, ...rest);
  const [tag, ...classes] = type.split('.');
  return element(tag, { ...props, class: [...classes, props.class].filter(Boolean).join(' ') || undefined }, ...rest);
}
