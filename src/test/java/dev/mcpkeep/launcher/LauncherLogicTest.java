package dev.mcpkeep.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.mcpkeep.testing.Command;
import dev.mcpkeep.testing.Sandbox;
import dev.mcpkeep.testing.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The launcher's decisions, against a stand-in JDK and Maven that take no time. */
class LauncherLogicTest {
    private final Sandbox box = new Sandbox();
    private final Path checkout = box.folder("a checkout");
    private final Path source = checkout.resolve("src/main/Code.java");
    private final Path launcher = checkout.resolve("mcpkeep");

    @BeforeEach
    void standIns() throws IOException {
        Files.copy(Sandbox.LAUNCHER, launcher, StandardCopyOption.COPY_ATTRIBUTES);
        box.write(checkout.resolve("mcpkeep.cmd"), "");
        box.write(checkout.resolve("pom.xml"), "");
        box.write(source, "one");
        box.write(box.path("jdk/release"), "JAVA_VERSION=\"25.0.1\"\n");
        script("jdk/bin/javac", "");
        script("jdk/bin/java", """
                case "$*" in
                *--train) echo trained >>"$HOME/steps"; [ ! -e "$HOME/untrainable" ] || exit 1
                    echo cache | tee "$MCPKEEP_RECORD/daemon.aot" >"$MCPKEEP_RECORD/shim.aot" ;;
                *serve) echo up; read -r _ ;;
                *) for word; do case $word in *.jar) cat "$word"; echo ;; -XX:AOTCache=*) echo "${word##*/}" ;; esac; done ;;
                esac
                """);
        script("bin/mvn", """
                echo built >>"$HOME/steps"
                if grep -q broken src/main/Code.java; then echo '[ERROR] Code.java is broken'; exit 1; fi
                mkdir -p target/dist && cp src/main/Code.java target/dist/mcpkeep.jar
                """);
        box.env("JAVA_HOME", box.path("jdk").toString())
                .env("PATH", box.path("bin").toString())
                .env("MCPKEEP_NO_BUILD", "");
    }

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void severalStartsAtOnceBuildAndTrainOnce() throws IOException {
        List<Command> starts =
                Stream.generate(() -> box.exec(launcher, "status")).limit(4).toList();
        assertThat(starts)
                .allSatisfy(start -> assertThat(start.succeeds().out()).isEqualTo("daemon.aot\none\n"));
        assertThat(steps()).containsExactly("built", "trained");
    }

    @Test
    void aChangeIsBuiltBesideTheBuildThatStillRuns() throws IOException {
        Command daemon = box.exec(launcher, "serve");
        Wait.until("the daemon", () -> daemon.out().equals("up\n"));
        Path inUse = Path.of(run("--print-build").out().strip());
        box.write(source, "two");
        Path unused = Path.of(run("--print-build").out().strip());
        box.write(source, "three");

        assertThat(run("status").out()).endsWith("three\n");
        assertThat(inUse.resolve("mcpkeep.jar")).hasContent("one");
        assertThat(unused).doesNotExist();
    }

    @Test
    void aFailedBuildSaysWhyAndLeavesNoLock() {
        box.write(source, "broken");
        Command failed = box.exec(launcher, "status");
        assertThat(failed.exitCode()).isEqualTo(1);
        assertThat(failed.err()).contains("Code.java is broken");
        assertThat(failed.out()).isEmpty();
        box.write(source, "mended");
        assertThat(run("status").err()).doesNotContain("waiting");
    }

    @Test
    void theLockOfAKilledBuildIsBroken() throws IOException {
        long dead = box.exec("/bin/sh", "-c", ":").succeeds().process().pid();
        Files.createSymbolicLink(
                Files.createDirectory(checkout.resolve("target")).resolve("build.lock"), Path.of("" + dead));
        assertThat(run("status").out()).endsWith("one\n");
    }

    @Test
    void onceBuiltItRunsThroughLinksWithNoMavenAndNoJavaHome() throws IOException {
        run("status");
        Files.delete(box.path("bin/mvn"));
        Files.createSymbolicLink(box.path("bin/first"), Path.of("../a checkout/mcpkeep"));
        Files.createSymbolicLink(box.path("second"), box.path("bin/first"));
        box.env("JAVA_HOME", "");

        Command linked = box.exec(box.path("second"), "connect").succeeds();
        assertThat(linked.out()).isEqualTo("shim.aot\none\n");
        assertThat(linked.err()).isEmpty();
    }

    @Test
    void aStaleCacheIsNeverUsedAndAFailedTrainingIsNotRepeated() throws IOException {
        run("status");
        Path jar = Path.of(run("--print-build").out().strip(), "mcpkeep.jar");
        Files.setLastModifiedTime(jar, java.nio.file.attribute.FileTime.fromMillis(0));
        assertThat(run("connect").out()).isEqualTo("one\n");

        box.write(box.home().resolve("untrainable"), "");
        assertThat(run("status").err()).contains("starts will be slower");
        assertThat(run("status").out()).isEqualTo("one\n");
        assertThat(steps()).containsExactly("built", "trained", "trained");
    }

    @Test
    void anOlderJavaHomeIsPassedOverForTheJavaOnThePath() throws IOException {
        box.write(box.path("old/release"), "JAVA_VERSION=\"17.0.15\"\n");
        script("old/bin/java", "");
        script("old/bin/javac", "");
        Files.createSymbolicLink(box.path("bin/java"), box.path("jdk/bin/java"));
        box.env("JAVA_HOME", box.path("old").toString());
        assertThat(run("--print-java-home").out().strip())
                .isEqualTo(box.path("jdk").toString());
    }

    private Command run(String command) {
        return box.exec(launcher, command).succeeds();
    }

    private List<String> steps() throws IOException {
        return Files.readAllLines(box.home().resolve("steps"));
    }

    private void script(String name, String body) {
        box.write(box.path(name), "#!/bin/sh\nPATH=/usr/bin:/bin\n" + body)
                .toFile()
                .setExecutable(true);
    }
}
