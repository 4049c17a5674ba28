// Hooks that fetch.
import { get } from './api.js';
import { useEffect, useState } from './dom.js';
import { repeat } from './repeat.js';

/** The JSON at `path`, fetched again every `everyMs`; undefined before the first answer. */
export function usePolled(path, everyMs) {
  const [answer, setAnswer] = useState({});
  useEffect(() => repeat(async (signal) => setAnswer({ path, data: await get(path, signal) }), everyMs), [path]);
  return answer.path === path ? answer.data : undefined;
}

/** `{data, error}` for `path`, fetched again when one of `reasons` changes. Old data stays meanwhile. */
export function useFetched(path, reasons = []) {
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    const request = new AbortController();
    get(path, request.signal).then(
      (data) => setAnswer({ data }),
      (error) => request.signal.aborted || setAnswer({ error: error.message }),
    );
    return () => request.abort();
  }, [path, ...reasons]);
  return answer;
}
