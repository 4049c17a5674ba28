// Work that goes on while the tab can be seen. A hidden tab costs the daemon nothing, and holds no connection.

/** Runs `task(signal)` again `pauseMs` after each end. Returns the function that stops it. */
export function repeat(task, pauseMs) {
  let run;
  async function restart() {
    run?.abort();
    if (document.hidden) return;
    const { signal } = (run = new AbortController());
    while (!signal.aborted) {
      // The task reports its own failure, or leaves that to the banner for a lost connection.
      await task(signal).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }
  document.addEventListener('visibilitychange', restart);
  restart();
  return () => {
    document.removeEventListener('visibilitychange', restart);
    run?.abort();
  };
}
