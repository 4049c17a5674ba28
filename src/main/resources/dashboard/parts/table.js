import { h } from '../lib/dom.js';

/** A click anywhere in a row acts as one on its `data-row` control, which is also what the keyboard reaches. */
function activate(event) {
  if (!event.target.closest('a, button, input, select') && getSelection().isCollapsed) {
    event.currentTarget.querySelector('[data-row]')?.click();
  }
}

/**
 * A column is `{title, cell, class, onlyIf}`. The class `num` aligns it right; `wide` hides it in a narrow window.
 * With `onlyIf`, it is drawn only if that holds of some row.
 */
export function Table({ columns: all, rows, keyOf, isSelected, ...props }) {
  const columns = all.filter(({ onlyIf }) => !onlyIf || rows.some(onlyIf));
  return h(
    'div.scroller',
    props,
    h(
      'table',
      h('thead', h('tr', columns.map((column) => h('th', { class: column.class, scope: 'col' }, column.title)))),
      h(
        'tbody',
        rows.map((row, index) =>
          h(
            'tr',
            { key: keyOf?.(row) ?? index, class: isSelected?.(row) && 'selected', onClick: activate },
            columns.map((column) => h('td', { class: column.class }, column.cell(row))),
          ),
        ),
      ),
    ),
  );
}
