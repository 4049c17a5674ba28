package dev.mcpkeep.daemon;

import static io.netty.channel.SelectStrategy.SELECT;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BriefPollingTest {
    private long nowMicros = 5_000_000;
    private long microsPerPoll = 10;
    private int polls;
    private final BriefPolling polling = new BriefPolling(() -> nowMicros * 1000);

    /** Lets time pass, then has the loop wait for an event that is ready at this poll. */
    private int waitAfter(long micros, int readyAtPoll) throws Exception {
        nowMicros += micros;
        polls = 0;
        return polling.calculateStrategy(
                () -> {
                    nowMicros += microsPerPoll;
                    return ++polls == readyAtPoll ? 1 : 0;
                },
                false);
    }

    @Test
    void onlyAShortSleepLeadsToPollingAndOneSlowEventEndsIt() throws Exception {
        assertThat(waitAfter(1_000_000, 1)).isEqualTo(SELECT);
        assertThat(waitAfter(5000, 1)).isEqualTo(SELECT);
        assertThat(waitAfter(100, 3)).isOne();

        assertThat(waitAfter(20, 1000)).isEqualTo(SELECT);
        assertThat(polls).isBetween(9, 12);
        assertThat(waitAfter(5000, 1)).isEqualTo(SELECT);
    }

    @Test
    void losingTheCoreStopsPollingForAWhile() throws Exception {
        waitAfter(1_000_000, 1);
        microsPerPoll = 3000;
        assertThat(waitAfter(100, 2)).isOne();

        microsPerPoll = 10;
        assertThat(waitAfter(20, 1)).isEqualTo(SELECT);
        assertThat(waitAfter(100, 1)).isEqualTo(SELECT);
        waitAfter(300_000, 1);
        assertThat(waitAfter(100, 1)).isOne();
    }
}
