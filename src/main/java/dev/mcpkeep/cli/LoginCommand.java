package dev.mcpkeep.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.mcpkeep.auth.Account;
import dev.mcpkeep.auth.SignIn;
import dev.mcpkeep.remote.CredentialFailure;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Signs in to a remote server with OAuth. */
@Command(
        description = "Sign in to a remote server, once for every editor.",
        footer = {"", "Example:", "  mcpkeep login docs"})
public final class LoginCommand implements Callable<Integer> {
    @Mixin
    AccountOptions options = new AccountOptions();

    @Option(names = "--no-browser", description = "Only print the address to open.")
    boolean noBrowser;

    @Override
    public Integer call() throws IOException {
        Account account = options.account();
        try {
            if (account.needsBrowser()) {
                throughBrowser(SignIn.begin(account));
            } else {
                account.signInAsClient();
            }
        } catch (CredentialFailure | CompletionException e) {
            throw options.failure(e);
        }
        options.tellDaemon();
        Out.ok("signed in to " + options.name);
        return 0;
    }

    private void throughBrowser(SignIn signIn) {
        Out.line("To sign in to " + options.name + ", open:\n\n  " + signIn.url() + "\n");
        Out.note("With the browser on another machine, its last page will not load: paste that page's address here.");
        System.out.flush();
        if (!noBrowser) {
            Browser.open(signIn.url());
        }
        Thread.ofPlatform().daemon().start(() -> readPasted(signIn));
        signIn.done().join();
    }

    private static void readPasted(SignIn signIn) {
        BufferedReader typed = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try {
            for (String line = typed.readLine(); line != null; line = typed.readLine()) {
                CompletableFuture<?> taken = line.isBlank() ? signIn.done() : signIn.accept(line);
                if (taken.isCompletedExceptionally() && !signIn.done().isDone()) {
                    Out.warn(CredentialFailure.reasonOf(taken.exceptionNow()));
                }
            }
        } catch (IOException noInput) {
            // The browser can still come back.
        }
    }
}
