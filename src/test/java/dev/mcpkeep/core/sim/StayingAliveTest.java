package dev.mcpkeep.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.mcpkeep.wire.Methods;
import dev.mcpkeep.wire.Revision;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StayingAliveTest {
    private final World world = new World();

    @Test
    void aCrashResendsAReadOnceAndNeverAWrite() {
        SessionEditor editor = world.define("s", "v1", "").connect("s");
        FakeProcess first = world.process(editor.call("write").result());
        Request read = editor.call("read", 1000);
        Request write = editor.call("write", 1000);
        world.clock.advance(100);
        first.crash();

        assertThat(write.error()).contains("exited code 1: boom", "outcome is unknown");
        assertThat(world.process(read.result())).isNotSameAs(first);
        assertThat(List.of(read.runs(), write.runs())).containsExactly(2, 1);
    }

    @Test
    void aWriteThatWasNeverReadGoesToTheNextProcess() {
        SessionEditor editor = world.define("s", "v1", "").connect("s");
        FakeProcess first = world.process(editor.call("write").result());
        Request write = editor.call("write");
        first.crash();

        assertThat(world.process(write.result())).isNotSameAs(first);
        assertThat(write.runs()).isOne();
    }

    @Test
    void aWaitingCallOutlastsAnyNumberOfBadVersions() {
        String keys = "'sharing':'shared','replace':'stop-first'";
        SessionEditor editor = world.define("s", "v1 slow", keys).connect("s");
        editor.call("write").result();
        world.define("s", "v2 broken", keys);
        Request waiting = editor.call("write");
        for (int version = 3; version < 9; version++) {
            world.clock.advance(1000);
            world.define("s", "v" + version + " broken", keys);
        }
        assertThat(world.process(waiting.result()).toString()).contains("v1");
    }

    @Test
    void aFrozenProcessIsReplacedWithTheSessionsState() {
        SessionEditor editor = world.define("s", "v1", "'timeoutMs':2000").connect("s");
        editor.subscribe("test://a").result();
        editor.setLevel("debug").result();
        FakeProcess frozen = world.process(editor.call("write").result());
        frozen.freeze();

        assertThat(editor.call("write").error()).contains("said nothing", "timeoutMs");
        FakeServer next = world.process(editor.call("write").result()).program;
        assertThat(frozen.isGone()).isTrue();
        assertThat(next.subscriptions).containsExactly("test://a");
        assertThat(next.logLevel).isEqualTo("debug");
    }

    @Test
    void aSubscriptionThatTheNextProcessRefusesIsTriedAgain() {
        SessionEditor editor = world.define("s", "v1", "").connect("s");
        editor.subscribe("test://a").result();
        world.define("s", "v2 fussy", "");
        world.clock.advance(1500);
        FakeServer next = world.process(editor.call("write").result()).program;
        assertThat(next.subscriptions).isEmpty();

        world.clock.advance(3000);
        assertThat(next.subscriptions).containsExactly("test://a");
    }

    @Test
    void aSubscriptionThatIsGrantedDuringASwapMovesToo() {
        for (int afterMs = 2980; afterMs < 3020; afterMs++) {
            World swapped = new World();
            SessionEditor editor =
                    swapped.define("s", "v1", "'sharing':'shared'").connect("s");
            editor.call("write").result();
            swapped.define("s", "v2 slow", "'sharing':'shared'");
            swapped.clock.advance(afterMs);
            editor.subscribe("test://a").result();
            swapped.clock.advance(1000);
            assertThat(swapped.process(editor.call("write").result()).program.subscriptions)
                    .as("after %d ms", afterMs)
                    .containsExactly("test://a");
        }
    }

    @Test
    void aListThatTheMergedEndpointCouldNotReadAgainIsReadForTheNextCall() {
        world.define("s", "v1 modern", "'tools':{'deny':['write']}");
        SessionEditor editor = world.connect(null, "/one");
        FakeServer server = world.process(editor.call("read").result()).program;
        world.clock.advance(100_000);
        server.refusesToList = true;
        world.define("s", "v1 modern", "");
        world.clock.advance(100);
        server.refusesToList = false;
        assertThat(editor.call("write").result().path("version").asText()).isEqualTo("v1");
    }

    @Test
    void aCallAtTheMergedEndpointWaitsForEveryListOfItsServer() {
        SessionEditor earlier = world.define("s", "v1", "").connect("s");
        earlier.call("write").result();
        earlier.close();
        world.clock.advance(10_000);
        world.define("s", "v2 slow roots", "");
        SessionEditor editor = world.connect(null, "/one");
        assertThat(editor.call("write").result().path("version").asText()).isEqualTo("v2");
    }

    @Test
    void oneTimeoutCancelsThatCallAlone() {
        SessionEditor editor = world.define("s", "v1", "'timeoutMs':2000").connect("s");
        FakeProcess process = world.process(editor.call("write").result());
        editor.call("hang").error();
        world.clock.advance(60_000);

        assertThat(process.program.methods).contains(Methods.CANCELLED);
        assertThat(world.process(editor.call("write").result())).isSameAs(process);
    }

    @Test
    void progressAndAPersonsThinkingDoNotCountAsSilence() {
        SessionEditor editor = world.define("s", "v1", "'timeoutMs':2000").connect("s");
        editor.answersAfterMs = 600_000;

        assertThat(editor.call("write", 3500).await().has("result")).isTrue();
        assertThat(editor.call("ask").await().has("result")).isTrue();
    }

    @Test
    void restartsBeginAtOnceThenDoubleToHalfAMinuteAndNeverStop() {
        world.define("s", "v1 broken", "'sharing':'pool','minWarm':1,'protocol':'legacy'");
        List<Long> pausesMs = new ArrayList<>();
        for (int death = 1; death <= 13; death++) {
            int started = death;
            world.clock.runUntil(
                    () -> world.log.stream()
                                    .filter(line -> line.startsWith("could not start"))
                                    .count()
                            == started,
                    60_000);
            long diedAtMs = world.clock.nowMs();
            world.clock.runUntil(() -> world.processes.size() > started, 60_000);
            pausesMs.add(world.clock.nowMs() - diedAtMs);
        }
        assertThat(pausesMs)
                .containsExactly(
                        0L, 100L, 200L, 400L, 800L, 1600L, 3200L, 6400L, 12_800L, 25_600L, 30_000L, 30_000L, 30_000L);
    }

    @Test
    void aSessionOutlivesAKillButNotItsTimeToLive() {
        SessionEditor editor =
                world.with("MCP_RESUME_TTL_MS", 3_600_000).define("s", "v1", "").connect("s");
        editor.subscribe("test://a").result();
        world.kill();
        world.start();
        assertThat(world.process(editor.call("write").result()).program.subscriptions)
                .containsExactly("test://a");

        world.stop(0);
        world.clock.advance(3_600_001);
        world.start();
        assertThat(editor.isKnown()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"none, 0, 'test://a test://b'", "alike, 0, test://a", "different, 0, ''", "none, 31000, ''"})
    void aClassicClientThatDoesNotSayWhoItWasInheritsWhatIsCertain(String other, long awayMs, String inherited) {
        SessionEditor editor = world.define("s", "v1", "").connect("s").classic();
        editor.subscribe("test://a").result();
        editor.subscribe("test://b").result();
        if (!other.equals("none")) {
            SessionEditor twin = new SessionEditor(world, "s", Revision.LATEST_LEGACY);
            twin.clientName = other.equals("alike") ? editor.name : twin.name;
            twin.initialize().result();
            twin.classic().openStream();
            twin.subscribe("test://a").result();
        }
        world.connect("s").subscribe("test://of-another-transport").result();
        world.kill();
        world.start();
        world.clock.advance(awayMs);

        editor.returnUnnamed();

        assertThat(String.join(" ", world.process(editor.call("write").result()).program.subscriptions))
                .isEqualTo(inherited);
    }

    @Test
    void anIdleProcessStopsUnlessItsClientHoldsAStream() {
        world.define("s", "v1", "");
        SessionEditor listening = world.connect("s");
        SessionEditor silent = world.connect("s");
        silent.dropStream();
        FakeProcess kept = world.process(listening.call("write").result());
        silent.call("write").result();
        world.clock.advance(31 * 60_000);

        assertThat(world.alive("s")).containsExactly(kept);
        assertThat(silent.call("write").await().has("result")).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"isolated", "shared"})
    void aCallMakesNoTimerAndTouchesNoDisk(String sharing) {
        SessionEditor editor =
                world.define("s", "v1", "'sharing':'" + sharing + "'").connect("s");
        editor.call("write").result();
        world.clock.advance(1000);
        editor.call("write").result();
        List<Long> before = List.of(world.clock.timersMade(), world.store.writes(), (long) world.log.size());
        for (int call = 0; call < 200; call++) {
            editor.call("write").result();
        }
        assertThat(List.of(world.clock.timersMade(), world.store.writes(), (long) world.log.size()))
                .isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"shy", "deaf", "plain"})
    void aServerThatCannotTakeTheProbeIsServedAsLegacyAndNotProbedAgain(String trait) {
        world.define("s", "v1 " + trait, "");
        new ModernEditor(world, "s", true).call("write").result();
        assertThat(world.status("s").health().consecutiveFailures()).isZero();
        assertThat(world.status("s").spawns().failures()).isZero();

        world.stop(0);
        world.start();
        JsonNode result = new ModernEditor(world, "s", true).call("write").result();
        assertThat(world.process(result).program.methods).doesNotContain(Methods.DISCOVER);
    }

    @Test
    void aParkedCallExpiresAndItsStateIsRefused() {
        world.define("s", "v1", "");
        ModernEditor editor = new ModernEditor(world, "s", true);
        editor.answersAfterMs = 31 * 60_000;
        Request call = editor.call("ask");

        assertThat(editor.complete(call).error()).contains("expired");
        assertThat(call.runs()).isOne();
    }
}
