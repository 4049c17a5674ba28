// The mock's tools. Each is `(arguments, call) => result`.
import { once } from 'node:events';
import { appendFileSync, closeSync, existsSync, writeFileSync, writeSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import * as questions from '../lib/questions.mjs';
import { RpcError } from '../lib/rpc-error.mjs';
import { NO_REPLY, text } from '../lib/stdio-server.mjs';
import { NOISE, fileAppears, freeze, spawnDescendant, stayAlive } from './faults.mjs';

export const ANNOTATIONS = { read: { readOnlyHint: true }, append_idempotent: { idempotentHint: true } };

export const PARAMETERS = {
  echo: { text: { type: 'string' } },
  sleep: { ms: { type: 'integer' }, steps: { type: 'integer' }, text: { type: 'string' } },
  big: { bytes: { type: 'integer' } },
};

function crash({ code = 1, stderr = 'mock crashed' }) {
  writeSync(2, `${stderr}\n`);
  process.exit(code);
}

/** Adds a line to `file`. `crash` dies before replying; `crashOnce` names a file and dies only if it is missing. */
function append({ file, text: line = 'ran', crash: always, crashOnce }) {
  if (file) appendFileSync(file, `${line}\n`);
  if (always) crash({});
  if (crashOnce && !existsSync(crashOnce)) {
    writeFileSync(crashOnce, '');
    crash({});
  }
  return text(line);
}

export function createTools(state) {
  const held = [];
  let count = 0;
  return {
    echo: (args) => text(args.text ?? ''),
    pid: () => text(process.pid),
    version: () => text(state.options.version),
    count: () => text(++count),
    info: async (_, call) =>
      text({
        pid: process.pid,
        cwd: process.cwd(),
        args: process.argv.slice(2),
        env: process.env,
        era: call.era,
        revision: state.server.handshake?.protocolVersion,
        client: call.client,
        capabilities: call.capabilities,
        params: call.params,
        logLevel: state.server.logLevel,
        subscriptions: [...state.server.subscriptions],
        listens: state.server.listens,
        roots: await state.roots,
        held: held.length,
        cancelled: state.cancelled,
      }),
    /** Answers with exactly this `result` or `error`. */
    reply({ result, error }) {
      if (error) throw new RpcError(error.code, error.message, error.data);
      return result;
    },
    big: ({ bytes, fill = 'x' }) => text(fill.repeat(Math.floor(bytes / Buffer.byteLength(fill)))),

    /** Takes `ms`, and reports progress `steps` times on the way, with `text` as the message. */
    async sleep({ ms = 0, steps = 0, text: answer = 'slept' }, call) {
      for (let step = 1; step <= Math.max(steps, 1); step++) {
        await delay(ms / Math.max(steps, 1), undefined, { signal: call.signal });
        if (steps > 0) call.progress(step, steps, answer);
      }
      return text(answer);
    },
    /** Reports progress once, then answers when `file` exists. */
    async wait({ file, text: answer = 'done' }, call) {
      call.progress(1, 2, answer);
      await fileAppears(file, call.signal);
      return text(answer);
    },
    /** Reports progress once and is answered by `release`, or when `until` calls are held: last first, even if cancelled. */
    hold({ text: answer = 'held', until = Infinity }, call) {
      call.progress(1, 2, answer);
      held.push({ id: call.id, result: { ...(call.era === 'modern' && { resultType: 'complete' }), ...text(answer) } });
      if (held.length >= until) this.release();
      return NO_REPLY;
    },
    release() {
      const replies = held.splice(0).reverse();
      replies.forEach((reply) => state.server.send(reply));
      return text(replies.length);
    },
    hang: () => NO_REPLY,

    crash,
    freeze,
    append,
    append_idempotent: append,
    read: append,
    close_stdout() {
      stayAlive();
      closeSync(1);
      return NO_REPLY;
    },
    /** `orphan`: its parent exits. `detached`: it leads a new session. Answers with its pid. */
    spawn: async (args) => text(await spawnDescendant(args)),

    noise({ text: answer = 'noisy' }) {
      process.stdout.write(NOISE);
      return text(answer);
    },
    stderr({ text: line }) {
      process.stderr.write(`${line}\n`);
      return text('written');
    },
    /** Writes `lines` to stdout as they are, with the call's id in place of `$ID`. `reply: false` adds no answer. */
    raw({ lines, reply = true }, call) {
      lines.forEach((line) => process.stdout.write(`${line.replaceAll('$ID', JSON.stringify(call.id))}\n`));
      return reply ? text('written') : NO_REPLY;
    },
    /** `to` is log, progress or stderr. */
    async flood({ count: times, bytes = 100, to = 'log' }, call) {
      const padding = 'x'.repeat(bytes);
      const stream = to === 'stderr' ? process.stderr : process.stdout;
      for (let n = 1; n <= times && !call.signal.aborted; n++) {
        if (to === 'stderr') stream.write(`${n} ${padding}\n`);
        else if (to === 'progress') call.progress(n, times, padding);
        else call.log('info', padding);
        if (stream.writableNeedDrain) await once(stream, 'drain');
      }
      return text('flooded');
    },
    log({ level = 'info', text: data = 'logged' }, call) {
      call.log(level, data);
      return text(data);
    },

    // These answer with the client's answer as JSON; `elicit` with one for each round, if `rounds` is given.
    sample: async ({ text: prompt = 'Say hi' }, call) => text((await call.ask({ q: questions.sampling(prompt) })).q),
    roots: async (_, call) => text((await call.ask({ q: questions.roots() })).q),
    async elicit({ text: message = 'Name?', rounds }, call) {
      const answers = [];
      for (let round = 0; round < (rounds ?? 1); round++) {
        const question = questions.elicitation(message, { name: { type: 'string' } });
        answers.push((await call.ask({ [`q${round}`]: question }))[`q${round}`]);
      }
      return text(rounds ? answers : answers[0]);
    },

    /** Asks each of `rounds`, a list of `{key: {method, params}}`, with progress before each and at the end. */
    async ask({ rounds }, call) {
      const answers = {};
      for (const [done, questions] of rounds.entries()) {
        call.progress(done, rounds.length);
        Object.assign(answers, await call.ask(questions));
      }
      call.progress(rounds.length, rounds.length);
      return text(answers);
    },

    /** Adds `name` to `list` (tools, prompts or resources), or removes it, and announces that unless `quiet`. */
    change({ list = 'tools', name, remove, quiet }) {
      state.added[list][remove ? 'delete' : 'add'](name);
      if (!quiet) state.server.listChanged(list);
      return text('changed');
    },
    touch({ uri = 'mock://note' }) {
      state.server.resourceUpdated(uri);
      return text('touched');
    },
  };
}
