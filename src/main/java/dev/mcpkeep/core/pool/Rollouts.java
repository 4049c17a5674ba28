package dev.mcpkeep.core.pool;

import static java.util.Objects.requireNonNull;

import dev.mcpkeep.config.ServerDef;
import dev.mcpkeep.config.Target;
import dev.mcpkeep.core.port.Alarm;
import dev.mcpkeep.core.port.RolloutEvent;
import dev.mcpkeep.core.upstream.Conversation;
import dev.mcpkeep.core.upstream.Profile;
import dev.mcpkeep.wire.Era;
import dev.mcpkeep.wire.ListKind;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Which generation is live. Every change of definition or code takes one of two paths:
 *
 * <pre>
 * a process runs:       candidate beside it -> commit -> probation -> steady
 * none, or stop-first:  live at once, on trial -> first start -> probation -> steady
 * </pre>
 *
 * A candidate that fails is dropped. A generation that fails on trial or in probation gives way to its fallback.
 */
final class Rollouts {
    static final int TIMEOUTS_TO_FAIL = 3;
    static final int CRASHES_TO_FAIL = 3;
    static final long CRASH_WINDOW_MS = 600_000;

    /** Where the live generation stands. */
    private sealed interface Standing {
        record Steady() implements Standing {}

        record Trial(@Nullable Generation fallback) implements Standing {}

        record Probation(Generation fallback) implements Standing {}
    }

    private record Candidate(Instance instance, Understudy understudy) {}

    private final Server server;
    private final RolloutLog log;
    private final Handover handover;
    private final Alarm probation;
    private final Alarm retry;
    private final Alarm schedule;
    private final Deque<Long> crashesAtMs = new ArrayDeque<>();

    private ServerDef configured;
    private ServerDef definition;
    private Generation live;
    private Standing standing = new Standing.Steady();
    private @Nullable Candidate candidate;
    private @Nullable Setback setback;
    private int generations = 1;
    private int timeouts;

    Rollouts(Server server, ServerDef configured) {
        this.server = server;
        this.log = new RolloutLog(server);
        this.handover = new Handover(server);
        this.probation = new Alarm(server.clock, this::prove);
        this.retry = new Alarm(server.clock, () -> begin(this.configured, RolloutEvent.Cause.RETRY));
        this.schedule = new Alarm(server.clock, this::onSchedule);
        this.configured = configured;
        this.definition = configured;
        this.live = new Generation(server, generations, configured, RolloutEvent.Cause.CONFIG);
    }

    /** Takes up where the last daemon left off: a definition that has never started is on trial. */
    void start() {
        schedule.in(configured.replacement().recycleMs());
        ServerDef good = server.memory.isGood(live.fingerprint) ? null : goodOtherThanLive();
        Setback remembered = server.memory.setback();
        if (good == null) {
            return;
        }
        Generation fallback = next(good, RolloutEvent.Cause.ROLLBACK);
        setback = remembered != null && remembered.fingerprint().equals(live.fingerprint) ? remembered : null;
        if (setback != null && setback.retryAtEpochMs() > server.clock.epochMs()) {
            makeLive(fallback, new Standing.Steady());
            remember(setback);
        } else {
            standing = new Standing.Trial(fallback);
            failIfUnusable();
        }
    }

    Generation live() {
        return live;
    }

    ServerDef definition() {
        return definition;
    }

    ServerDef configured() {
        return configured;
    }

    boolean configure(ServerDef next, RolloutEvent.Cause cause) {
        ServerDef old = configured;
        configured = next;
        definition = next.running(live.definition);
        if (next.replacement().recycleMs() != old.replacement().recycleMs()) {
            schedule.in(next.replacement().recycleMs());
        }
        boolean same = next.identity().equals(old.identity());
        if (same && (candidate == null || !next.disabled())) {
            return false;
        }
        if (server.fingerprint(next).equals(live.fingerprint)) {
            dropCandidate();
            remember(null);
            return false;
        }
        return begin(next, cause) > 0;
    }

    int recycle(RolloutEvent.Cause cause) {
        if (cause == RolloutEvent.Cause.WATCH && running().isEmpty()) {
            server.commons.catalogs().drop(server.name());
        }
        return configured.disabled() ? 0 : begin(configured, cause);
    }

    private void onSchedule() {
        schedule.in(configured.replacement().recycleMs());
        if (!running().isEmpty() && candidate == null) {
            begin(live.definition, RolloutEvent.Cause.SCHEDULE);
        }
    }

    /** New connections for the same definition, with no way back to the old ones. */
    void renew() {
        dropCandidate();
        makeLive(next(configured, RolloutEvent.Cause.RECYCLE), new Standing.Steady());
        remember(null);
        handover.toLive(null, _ -> false);
        handover.refreshUnbound();
    }

    private List<Instance> running() {
        return server.instances.all().stream()
                .filter(instance -> instance.upstream.isLaunched()
                        && instance.role != Instance.Role.RETIRED
                        && (instance.generation == live || instance.role == Instance.Role.OUTDATED))
                .toList();
    }

    /** Returns how many processes are to be replaced. */
    private int begin(ServerDef wanted, RolloutEvent.Cause cause) {
        dropCandidate();
        retry.cancel();
        Generation generation = next(wanted, cause);
        List<Instance> running = configured.disabled() ? List.of() : running();
        log.add(RolloutEvent.Step.STARTED, generation, "");
        Instance model = running.stream()
                .max(Comparator.comparing((Instance instance) -> instance.upstream.isReady())
                        .thenComparing(instance -> instance.role == Instance.Role.SERVING)
                        .thenComparing(instance -> instance.leases.size()))
                .orElse(null);
        boolean sameScope =
                wanted.sharing().perProject() == live.definition.sharing().perProject();
        if (model == null || configured.replacement().stopFirst() || standing instanceof Standing.Trial || !sameScope) {
            beginTrial(generation, sameScope ? model : null);
        } else if (wanted.target() instanceof Target.Unusable(String reason)) {
            fail(RolloutEvent.Step.FAILED, generation, reason);
        } else {
            Instance instance = server.instances.add(generation, model.partition);
            Understudy understudy = Understudy.of(server.instances.identityFor(model.owner), model.leases);
            candidate = new Candidate(instance, understudy);
            instance.upstream.bind(understudy);
            instance.employ(Instance.Role.CANDIDATE, model.owner, eraOfClients(model));
        }
        return running.size();
    }

    private static Era eraOfClients(Instance model) {
        return model.leases.stream()
                .map(lease -> lease.identity().era())
                .min(Comparator.naturalOrder())
                .orElse(Era.LEGACY);
    }

    private void beginTrial(Generation generation, @Nullable Instance model) {
        Generation fallback = server.memory.isGood(live.fingerprint) ? live : null;
        if (standing instanceof Standing.Trial(Generation earlier)) {
            log.add(RolloutEvent.Step.SUPERSEDED, live, "");
            fallback = earlier;
        }
        // With its processes gone, the same definition is nothing to fall back on.
        makeLive(
                generation,
                new Standing.Trial(
                        fallback == null || fallback.fingerprint.equals(generation.fingerprint) ? null : fallback));
        server.vitals.reset();
        boolean lingered =
                model != null && model.role == Instance.Role.SERVING && model.owner == null && model.leases.isEmpty();
        if (failIfUnusable()) {
            return;
        }
        handover.toLive(null, _ -> false);
        if (model != null
                && lingered
                && running().isEmpty()
                && server.instances.all().stream().noneMatch(instance -> instance.generation == live)) {
            server.instances.add(live, model.partition).employ(Instance.Role.SERVING, null, Era.LEGACY);
        }
        if (model == null) {
            handover.refreshUnbound();
        }
    }

    private boolean failIfUnusable() {
        if (live.definition.target() instanceof Target.Unusable(String reason)
                && standing instanceof Standing.Trial(Generation fallback)
                && fallback != null) {
            giveWay(RolloutEvent.Step.FAILED, fallback, reason);
            return true;
        }
        return false;
    }

    /** Whether an upstream of this generation must list its tools to count as started. */
    boolean mustProve(Generation generation) {
        return generation != live || (standing instanceof Standing.Trial(Generation fallback) && fallback != null);
    }

    void onReady(Instance instance) {
        Conversation conversation = requireNonNull(instance.upstream.conversation());
        RolloutEvent.ToolChanges changes = RolloutEvent.ToolChanges.NONE;
        if (instance.role == Instance.Role.CANDIDATE || standing instanceof Standing.Trial) {
            changes =
                    RolloutLog.changes(server.knownTools(), conversation.lists().get(ListKind.TOOLS));
        }
        if (candidate != null && candidate.instance() == instance) {
            commit(candidate, conversation, changes);
        } else if (instance.generation == live) {
            server.memory.keepGood(live);
            if (standing instanceof Standing.Trial(Generation fallback)) {
                startProbation(fallback, changes);
                proveIfDue();
            }
        }
    }

    private void commit(Candidate proven, Conversation conversation, RolloutEvent.ToolChanges changes) {
        Instance instance = proven.instance();
        Generation old = live;
        candidate = null;
        instance.role = Instance.Role.SERVING;
        makeLive(instance.generation, new Standing.Probation(old));
        server.memory.keepGood(live);
        server.vitals.reset();
        startProbation(old, changes);
        server.lookups.keep(instance, conversation);
        handover.toLive(
                old,
                other -> live.cause == RolloutEvent.Cause.AUTO_UPDATE && wouldDisturb(other, conversation.profile()));
        instance.upstream.unbind(proven.understudy());
        if (!changes.equals(RolloutEvent.ToolChanges.NONE)) {
            handover.refreshUnbound();
        }
        proveIfDue();
    }

    private static boolean wouldDisturb(Instance old, Profile fresh) {
        Conversation conversation = old.upstream.conversation();
        return old.owner != null
                || old.role == Instance.Role.OUTDATED
                || (conversation != null
                        && old.era() == fresh.era()
                        && !conversation.profile().promisesSameAs(fresh));
    }

    private void startProbation(@Nullable Generation fallback, RolloutEvent.ToolChanges changes) {
        standing = fallback == null ? new Standing.Steady() : new Standing.Probation(fallback);
        keepEras(live);
        log.add(RolloutEvent.Step.COMMITTED, live, "", changes);
        probation.in(fallback == null ? 0 : configured.replacement().probationMs());
    }

    private void proveIfDue() {
        if (configured.replacement().probationMs() == 0 || standing instanceof Standing.Steady) {
            prove();
        }
    }

    private void prove() {
        probation.cancel();
        if (standing instanceof Standing.Probation(Generation fallback)) {
            standing = new Standing.Steady();
            handover.endStandby(fallback);
        }
        if (isConfigured(live.fingerprint) && live.cause != RolloutEvent.Cause.ROLLBACK) {
            remember(null);
        }
        log.add(RolloutEvent.Step.PROVEN, live, "");
    }

    /** The candidate cannot be judged without an editor's sign-in, so the editors' next requests decide. */
    void skipProof() {
        if (candidate != null) {
            Generation generation = candidate.instance().generation;
            candidate = null;
            beginTrial(generation, null);
        }
    }

    void onLost(Instance instance, String reason) {
        if (candidate != null && candidate.instance() == instance) {
            candidate = null;
            instance.close("");
            fail(RolloutEvent.Step.FAILED, instance.generation, reason);
        } else if (instance.generation == live) {
            switch (standing) {
                case Standing.Probation(Generation fallback) ->
                    giveWay(RolloutEvent.Step.ROLLED_BACK, fallback, reason);
                case Standing.Trial(Generation fallback)
                when fallback != null -> giveWay(RolloutEvent.Step.FAILED, fallback, reason);
                case Standing.Trial _, Standing.Steady _ -> countCrash(reason);
            }
        }
    }

    /** An update that passed its probation can still be a bad one. */
    private void countCrash(String reason) {
        long now = server.clock.nowMs();
        crashesAtMs.addLast(now);
        crashesAtMs.removeIf(atMs -> atMs < now - CRASH_WINDOW_MS);
        if (crashesAtMs.size() >= CRASHES_TO_FAIL) {
            crashesAtMs.removeFirst();
            ServerDef earlier =
                    live.definition.version() != null && isConfigured(live.fingerprint) ? goodOtherThanLive() : null;
            if (earlier != null && !Objects.equals(earlier.version(), live.definition.version())) {
                giveWay(
                        RolloutEvent.Step.ROLLED_BACK,
                        next(earlier, RolloutEvent.Cause.ROLLBACK),
                        "it keeps crashing: " + reason);
            }
        }
    }

    void onTimeout(Instance instance) {
        if (instance.generation == live
                && standing instanceof Standing.Probation(Generation fallback)
                && ++timeouts >= TIMEOUTS_TO_FAIL) {
            giveWay(RolloutEvent.Step.ROLLED_BACK, fallback, TIMEOUTS_TO_FAIL + " of its calls timed out");
        }
    }

    @Nullable
    String rollBackOnRequest() {
        Generation fallback = switch (standing) {
            case Standing.Probation(Generation standby) -> standby;
            case Standing.Trial(Generation good) -> good;
            case Standing.Steady _ -> null;
        };
        boolean configuredIsLive = isConfigured(live.fingerprint);
        ServerDef earlier = fallback == null && configuredIsLive ? goodOtherThanLive() : null;
        if (fallback == null && earlier == null) {
            return configuredIsLive
                    ? "no earlier definition or version of it has run"
                    : "it already runs its previous definition";
        }
        dropCandidate();
        Generation given = live;
        String reason = "rolled back on request";
        giveWay(
                RolloutEvent.Step.ROLLED_BACK,
                fallback != null ? fallback : next(requireNonNull(earlier), RolloutEvent.Cause.ROLLBACK),
                reason);
        remember(
                live.fingerprint.equals(given.fingerprint)
                        ? null
                        : new Setback(given.fingerprint, reason, 1, Setback.ON_REQUEST));
        return null;
    }

    private @Nullable ServerDef goodOtherThanLive() {
        ServerDef good = server.memory.goodOtherThan(live.fingerprint);
        return good == null
                        || good.target() instanceof Target.Unusable
                        || server.fingerprint(good).equals(live.fingerprint)
                ? null
                : good;
    }

    private void giveWay(RolloutEvent.Step step, Generation fallback, String reason) {
        Generation failed = live;
        if (!failed.fingerprint.equals(fallback.fingerprint)) {
            server.memory.discredit(failed.fingerprint);
        }
        makeLive(fallback, new Standing.Steady());
        keepEras(live);
        fail(step, failed, reason);
        handover.reinstate();
        handover.toLive(null, _ -> false);
        if (step == RolloutEvent.Step.ROLLED_BACK) {
            handover.refreshUnbound();
        }
    }

    private void fail(RolloutEvent.Step step, Generation failed, String reason) {
        if (isConfigured(failed.fingerprint)) {
            remember(Setback.after(setback, failed.fingerprint, reason, server.clock.epochMs()));
        }
        log.add(step, failed, reason);
    }

    private boolean isConfigured(String fingerprint) {
        return fingerprint.equals(server.fingerprint(configured));
    }

    private void remember(@Nullable Setback latest) {
        setback = latest;
        server.memory.keep(latest);
        retry.cancel();
        if (latest != null && latest.retryAtEpochMs() != Setback.ON_REQUEST) {
            retry.in(Math.min(latest.retryAtEpochMs() - server.clock.epochMs(), Setback.LONGEST_PAUSE_MS));
        }
    }

    private void makeLive(Generation generation, Standing next) {
        live = generation;
        definition = configured.running(generation.definition);
        standing = next;
        timeouts = 0;
        crashesAtMs.clear();
        probation.cancel();
    }

    private Generation next(ServerDef wanted, RolloutEvent.Cause cause) {
        return new Generation(server, ++generations, wanted, cause);
    }

    private void dropCandidate() {
        if (candidate != null) {
            Instance instance = candidate.instance();
            candidate = null;
            log.add(RolloutEvent.Step.SUPERSEDED, instance.generation, "");
            instance.close("");
        }
    }

    void keepEras(Generation generation) {
        if (generation == live) {
            server.memory.keepEras(generation.fingerprint, generation.eras.known());
        }
    }

    ServerStatus.Rollouts status() {
        boolean failed = setback != null && isConfigured(setback.fingerprint());
        ServerStatus.Rollouts.Stage stage = candidate != null
                ? ServerStatus.Rollouts.Stage.PREPARING
                : switch (standing) {
                    case Standing.Trial _ -> ServerStatus.Rollouts.Stage.TRIAL;
                    case Standing.Probation _ -> ServerStatus.Rollouts.Stage.PROBATION;
                    case Standing.Steady _ ->
                        failed ? ServerStatus.Rollouts.Stage.FAILED : ServerStatus.Rollouts.Stage.STEADY;
                };
        Setback shown =
                stage == ServerStatus.Rollouts.Stage.FAILED || (failed && candidate == null && !retryIsUnderWay())
                        ? setback
                        : null;
        return new ServerStatus.Rollouts(
                live.number,
                shown != null ? ServerStatus.Rollouts.Stage.FAILED : stage,
                live.definition.version(),
                shown == null ? null : shown.reason(),
                shown == null || shown.retryAtEpochMs() == Setback.ON_REQUEST ? null : shown.retryAtEpochMs(),
                log.rollbacks(),
                log.events());
    }

    private boolean retryIsUnderWay() {
        return setback != null && !retry.isSet() && setback.fingerprint().equals(live.fingerprint);
    }

    void end() {
        dropCandidate();
        standing = new Standing.Steady();
        probation.cancel();
        retry.cancel();
        schedule.cancel();
    }
}
