package dev.mcpkeep.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code -Dseeds=N} tells more stories, {@code -Dseed=N} begins at another, and with {@code -Dseeds=1} prints it. */
class SimulationTest {
    private static final long FIRST = Long.getLong("seed", 1);
    private static final long COUNT = Long.getLong("seeds", 1000);
    private static final int MAX_SHOWN = 12;

    @Test
    void everyStoryKeepsThePromises() {
        List<String> broken = new ArrayList<>();
        for (long seed = FIRST; seed < FIRST + COUNT; seed++) {
            try {
                new Story(seed, COUNT == 1 ? System.out::println : null).tell();
            } catch (AssertionError | RuntimeException e) {
                if (COUNT == 1) {
                    throw e;
                }
                broken.add("seed " + seed + ": " + e);
            }
        }
        assertThat(broken.size())
                .withFailMessage(() -> broken.size() + " of " + COUNT
                        + " stories fail. Replay one with -Dseed=N -Dseeds=1.\n"
                        + String.join(
                                "\n",
                                broken.subList(0, Math.min(broken.size(), Integer.getInteger("shown", MAX_SHOWN)))))
                .isZero();
    }

    @Test
    void aSeedReplaysExactly() {
        for (long seed = 1; seed <= 10; seed++) {
            List<String> first = new ArrayList<>();
            List<String> second = new ArrayList<>();
            new Story(seed, first::add).tell();
            new Story(seed, second::add).tell();
            assertThat(second).hasSizeGreaterThan(100).isEqualTo(first);
        }
    }
}
