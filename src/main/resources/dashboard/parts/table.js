import { h } from '../lib/dom.js';

/** A click anywhere in a row acts as one on its `data-row` control, which is also what the keyboard reaches. */
function activate(event) {
  if (!event.target.closest('a, button, input, select') && getSelection().isCollapsed) {
    event.currentTarget.querySelector('[data-row]')?.click();
  }
}

/** A column is `{title, cell, class}`. The class `num` aligns it right; `wide` hides it in a narrow window. */
export const Table = ({ columns, rows, keyOf, isSelected }) =>
  h(
    'div.scroller',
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
