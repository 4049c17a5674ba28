package dev.mcpkeep.process;

/**
 * What a process tree costs.
 *
 * @param rssBytes resident memory, in which a page that several processes share counts for each of them
 * @param pssBytes resident memory with shared pages divided among their users; the private footprint where the system
 *     has no such figure
 * @param cpuMs processor time since the start; it can fall when a process of the tree ends
 */
public record Usage(int processes, long rssBytes, long pssBytes, long cpuMs) {
    public static final Usage NONE = new Usage(0, 0, 0, 0);

    public Usage plus(Usage other) {
        return new Usage(
                processes + other.processes, rssBytes + other.rssBytes, pssBytes + other.pssBytes, cpuMs + other.cpuMs);
    }
}
