// One client that calls steadily and checks all that it is sent. Every call carries a text that no other does.
import { setTimeout as sleep } from 'node:timers/promises';

const PAUSE_MS = 20;
const CALLS_AT_ONCE = 2;
const REPLY_LIMIT_MS = 90_000;
let editors = 0;

export class Editor {
  #name = `editor${++editors}`;
  #calls = 0;
  #lastServed = 0;
  #working = true;
  #loops;

  constructor(rig, ledger, server, modern) {
    Object.assign(this, { rig, ledger, server });
    this.client = rig.daemon.client(server, { modern, onMessage: (message) => this.#check(message) });
  }

  async open() {
    await this.client.open();
    await this.client.echo();
    this.rig.offer(this.server, this.client);
    return this;
  }

  start() {
    this.#loops = Array.from({ length: CALLS_AT_ONCE }, async () => {
      while (await sleep(PAUSE_MS, this.#working)) await this.#call();
    });
  }

  async stop() {
    this.#working = false;
    await Promise.all(this.#loops);
  }

  /** Whether a call that began after this time has been answered. */
  servedSince(time) {
    return this.#lastServed > time;
  }

  /** Writes and calls with progress take turns. All editors use the same ids and progress tokens. */
  async #call() {
    const number = ++this.#calls;
    const text = `${this.#name}:${number}`;
    const writes = number % 2 === 0;
    const params = writes
      ? { name: 'append', arguments: { file: this.rig.effectsFile, text } }
      : { name: 'sleep', arguments: { ms: 10, steps: 2, text }, _meta: { progressToken: number } };
    const began = performance.now();
    const reply = await this.#replyTo(this.client.message('tools/call', params));
    // The first fault of a phase can hit a call that began in the one before.
    const tally = this.ledger.current;

    if (reply?.result) {
      tally.answered++;
      this.#lastServed = began;
      if (writes) this.ledger.answeredWrites.push(text);
      if (reply.result.content?.[0]?.text !== text) this.ledger.misdelivered.push({ text, reply });
    } else if (reply) {
      tally[reply.cut ? 'cut' : 'errors']++;
      tally.failures.push({ server: this.server, began, ended: performance.now(), why: reply.cut ?? reply.error.message });
    } else {
      this.ledger.misanswered.push({ text, problem: 'no reply' });
    }
  }

  /** The reply, or `{cut}` if the connection failed, or nothing if no reply came. */
  #replyTo(call) {
    return new Promise((resolve) => {
      const overdue = setTimeout(resolve, REPLY_LIMIT_MS);
      this.client
        .send(call)
        .then(resolve, (error) => resolve({ cut: error.message }))
        .finally(() => clearTimeout(overdue));
    });
  }

  #check(message) {
    if (!message.method) {
      this.ledger.misanswered.push({ editor: this.#name, problem: 'a reply that was not awaited', message });
    } else if (message.method === 'notifications/progress') {
      const { progressToken, message: text } = message.params;
      if (text !== `${this.#name}:${progressToken}`) this.ledger.misdelivered.push({ editor: this.#name, message });
    }
  }
}
