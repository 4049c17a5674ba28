package dev.mcpkeep.remote.net;

import dev.mcpkeep.config.Disk;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** The certificates that TLS is verified against: the system's, the JDK's and a server's {@code caFile}. It blocks. */
final class Trust {
    private static final int MAX_FILE_BYTES = 8 << 20;
    private static final int MAX_CONTEXTS = 32;
    private static final List<String> BUNDLES = List.of(
            "/etc/ssl/certs/ca-certificates.crt",
            "/etc/pki/tls/certs/ca-bundle.crt",
            "/etc/ssl/ca-bundle.pem",
            "/etc/ssl/cert.pem");
    private static final List<String> SYSTEM_STORES = List.of("Windows-ROOT", "KeychainStore-ROOT", "KeychainStore");

    private final @Nullable String namedBundle;
    private final Map<List<Certificate>, SSLContext> byExtraRoots = new HashMap<>();
    private final Set<Certificate> roots = new HashSet<>();

    Trust(Map<String, String> environment) {
        namedBundle = environment.get("SSL_CERT_FILE");
    }

    /** The file is read each time, so a renewed one counts from the next connection on. */
    SSLContext context(@Nullable String caFile) throws WebFailure {
        try {
            return context(caFile == null ? List.of() : read(caFile));
        } catch (IOException e) {
            throw WebFailure.unsent("cannot use the caFile " + caFile + ": " + Disk.reason(e));
        } catch (GeneralSecurityException e) {
            throw WebFailure.unsent("cannot set up TLS: " + WebFailure.words(e));
        }
    }

    private synchronized SSLContext context(List<Certificate> extra) throws GeneralSecurityException, IOException {
        SSLContext context = byExtraRoots.get(extra);
        if (context != null) {
            return context;
        }
        if (roots.isEmpty()) {
            loadRoots();
        }
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        for (Certificate root : Stream.concat(roots.stream(), extra.stream()).toList()) {
            store.setCertificateEntry("root" + store.size(), root);
        }
        context = SSLContext.getInstance("TLS");
        context.init(null, managers(store).getTrustManagers(), null);
        context.getClientSessionContext().setSessionCacheSize(64);
        if (byExtraRoots.size() >= MAX_CONTEXTS) {
            byExtraRoots.clear();
        }
        byExtraRoots.put(extra, context);
        return context;
    }

    private static TrustManagerFactory managers(@Nullable KeyStore store) throws GeneralSecurityException {
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return factory;
    }

    private void addRootsOf(@Nullable KeyStore store) throws GeneralSecurityException {
        if (managers(store).getTrustManagers()[0] instanceof X509TrustManager manager) {
            roots.addAll(List.of(manager.getAcceptedIssuers()));
        }
    }

    private void loadRoots() throws GeneralSecurityException {
        addRootsOf(null);
        for (String bundle : namedBundle == null || namedBundle.isEmpty() ? BUNDLES : List.of(namedBundle)) {
            try {
                roots.addAll(read(bundle));
                break;
            } catch (IOException notOnThisSystem) {
                // The next may be.
            }
        }
        for (String type : SYSTEM_STORES) {
            try {
                KeyStore store = KeyStore.getInstance(type);
                store.load(null, null);
                addRootsOf(store);
            } catch (GeneralSecurityException | IOException notOnThisSystem) {
                // The next may be.
            }
        }
    }

    private static List<Certificate> read(String file) throws IOException {
        byte[] bytes = Disk.read(Path.of(file), MAX_FILE_BYTES);
        if (bytes == null) {
            throw new NoSuchFileException(file);
        }
        try {
            List<Certificate> found = List.copyOf(
                    CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(bytes)));
            if (found.isEmpty()) {
                throw new IOException("it is empty");
            }
            return found;
        } catch (GeneralSecurityException e) {
            throw new IOException("it must hold certificates alone, as PEM or DER", e);
        }
    }
}
