package dev.mcpkeep.wire;

import java.util.Arrays;

/** Where the fields of one message lie in its bytes. */
@SuppressWarnings("EnumOrdinal") // The numbers index tables in memory only.
final class Spans {
    private static final int WIDTH = 4;

    private long present;
    /** Per field found: its number, the start of its key, and the start and end of its value. */
    private int[] rows = new int[WIDTH * 6];

    private int used;

    static int number(Field.Scope scope) {
        return scope.ordinal();
    }

    /** Returns false if the field was there already. */
    boolean add(Field field, int keyStart, int start, int end) {
        if (has(field)) {
            return false;
        }
        present |= 1L << field.ordinal();
        if (used == rows.length) {
            rows = Arrays.copyOf(rows, used * 2);
        }
        rows[used++] = field.ordinal();
        rows[used++] = keyStart;
        rows[used++] = start;
        rows[used++] = end;
        return true;
    }

    boolean has(Field field) {
        return (present & (1L << field.ordinal())) != 0;
    }

    int keyStart(Field field) {
        return rows[row(field) + 1];
    }

    int start(Field field) {
        return rows[row(field) + 2];
    }

    int end(Field field) {
        return rows[row(field) + 3];
    }

    private int row(Field field) {
        for (int row = 0; row < used; row += WIDTH) {
            if (rows[row] == field.ordinal()) {
                return row;
            }
        }
        throw new IllegalArgumentException("the message has no " + field);
    }
}
