package dev.mcpkeep.cli;

import dev.mcpkeep.remote.CredentialFailure;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Ends an OAuth sign-in. */
@Command(
        description = "Forget the sign-in to a remote server, and ask its issuer to revoke it.",
        footer = {"", "Example:", "  mcpkeep logout docs"})
public final class LogoutCommand implements Callable<Integer> {
    @Mixin
    AccountOptions options = new AccountOptions();

    @Override
    public Integer call() throws IOException {
        boolean wasSignedIn;
        try {
            wasSignedIn = options.account().signOut(Out::warn);
        } catch (CredentialFailure e) {
            throw options.failure(e);
        }
        options.tellDaemon();
        Out.ok((wasSignedIn ? "signed out of " : "was not signed in to ") + options.name);
        return 0;
    }
}
