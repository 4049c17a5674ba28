// An MCP server on stdio for either era, with no dependencies so that it starts quickly.
// A method is `(params, call) => result`; this file hides from it how the eras differ.
import { createInterface } from 'node:readline';
import { InputRequired, modernAsker } from './input-rounds.mjs';
import { RpcError } from './rpc-error.mjs';

export const META = 'io.modelcontextprotocol/';
/** What a method returns to leave its request unanswered. */
export const NO_REPLY = Symbol('no reply');

const MODERN = '2026-07-28';
const LEGACY = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'];
const LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];
const CACHEABLE = /^(server\/discover|resources\/read|.*\/list)$/;

const hasUpdates = (uri) => !uri.startsWith('static:');

export const text = (value) => ({
  content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }],
});

export class StdioServer {
  /** The era in use. As in the official SDK, the first request but `server/discover` settles it for good. */
  era;
  handshake;
  logLevel;
  subscriptions = new Set();
  #options;
  #running = new Map();
  #listens = new Map();
  #questions = new Map();
  #lastQuestion = 0;

  /**
   * @param options `eras` (legacy, modern or both), `info`, `capabilities` and `methods`; optionally `instructions`,
   *     `revision`, `ttlMs`, `write(line)`, `onNotification(message)` and `intercept(message)`, which takes a message
   *     for itself by returning true
   */
  constructor(options) {
    this.#options = { ttlMs: 0, write: (line) => process.stdout.write(`${line}\n`), ...options };
    this.era = options.eras === 'both' ? undefined : options.eras;
  }

  serve(onEnd = () => process.exit(0)) {
    createInterface({ input: process.stdin, crlfDelay: Infinity })
      .on('line', (line) => this.#receive(JSON.parse(line)))
      .on('close', onEnd);
  }

  send(message) {
    this.#options.write(JSON.stringify({ jsonrpc: '2.0', ...message }));
  }

  /** Sends a legacy request and resolves to its result. */
  request(method, params) {
    const id = this.#lastQuestion++;
    this.send({ id, method, params });
    return new Promise((resolve, reject) => this.#questions.set(id, { resolve, reject }));
  }

  /** @param list tools, prompts or resources */
  listChanged(list) {
    this.#announce(`notifications/${list}/list_changed`, undefined, true, (filter) => filter[`${list}ListChanged`]);
  }

  resourceUpdated(uri) {
    const wants = (filter) => filter.resourceSubscriptions?.includes(uri);
    this.#announce('notifications/resources/updated', { uri }, this.subscriptions.has(uri), wants);
  }

  /** Ends every `subscriptions/listen` as a server should, and returns how many there were. */
  endListens() {
    const ids = [...this.#listens.keys()];
    this.#listens.clear();
    ids.forEach((id) => this.send({ id, result: { resultType: 'complete', _meta: { [`${META}subscriptionId`]: id } } }));
    return ids.length;
  }

  get listens() {
    return [...this.#listens.values()];
  }

  #announce(method, params, legacyWants, modernWants) {
    if (this.era === 'legacy' && legacyWants) this.send({ method, params });
    for (const [id, filter] of this.#listens) {
      if (modernWants(filter)) this.send({ method, params: { ...params, _meta: { [`${META}subscriptionId`]: id } } });
    }
  }

  #receive(message) {
    if (this.#options.intercept?.(message)) return;
    if (message.method === undefined) {
      const question = this.#questions.get(message.id);
      this.#questions.delete(message.id);
      if (message.error) question?.reject(new RpcError(-32603, `the client refused: ${message.error.message}`));
      else question?.resolve(message.result);
    } else if (message.id !== undefined) {
      this.#answer(message);
    } else if (message.method === 'notifications/cancelled') {
      this.#running.get(message.params.requestId)?.abort();
      this.#listens.delete(message.params.requestId);
    } else {
      this.#options.onNotification?.(message);
    }
  }

  async #answer({ id, method, params = {} }) {
    const cancellation = new AbortController();
    this.#running.set(id, cancellation);
    let reply;
    try {
      const result = await (this.#eraOf(method, params) === 'modern'
        ? this.#modern(id, method, params, cancellation.signal)
        : this.#legacy(id, method, params, cancellation.signal));
      if (result !== NO_REPLY) reply = { id, result };
    } catch (error) {
      const { code, message, data } = error instanceof RpcError ? error : new RpcError(-32603, String(error));
      reply = { id, error: { code, message, data } };
    }
    this.#running.delete(id);
    if (reply && !cancellation.signal.aborted) this.send(reply);
  }

  #eraOf(method, params) {
    if (method === 'server/discover') return this.era ?? 'modern';
    this.era ??= params._meta?.[`${META}protocolVersion`] ? 'modern' : 'legacy';
    return this.era;
  }

  #legacy(id, method, params, signal) {
    const { info, capabilities, instructions, revision } = this.#options;
    switch (method) {
      case 'initialize': {
        if (this.handshake) throw new RpcError(-32600, 'already initialized');
        this.handshake = params;
        const known = LEGACY.includes(params.protocolVersion) ? params.protocolVersion : LEGACY.at(-1);
        return { protocolVersion: revision ?? known, capabilities, serverInfo: info, instructions };
      }
      case 'ping':
        return {};
      case 'logging/setLevel':
        this.logLevel = params.level;
        return {};
      case 'resources/subscribe':
        if (!hasUpdates(params.uri)) throw new RpcError(-32602, 'This resource has no updates.');
        this.subscriptions.add(params.uri);
        return {};
      case 'resources/unsubscribe':
        this.subscriptions.delete(params.uri);
        return {};
      default:
    }
    const run = this.#method(method);
    if (!this.handshake) throw new RpcError(-32600, `${method} came before initialize`);
    const askOne = async ([key, question]) => [key, await this.request(question.method, question.params)];
    const ask = async (questions) => {
      // One write, so that questions which belong together arrive together on a busy machine too.
      process.stdout.cork();
      const answers = Object.entries(questions).map(askOne);
      process.stdout.uncork();
      return Object.fromEntries(await Promise.all(answers));
    };
    return run(params, {
      ...this.#call(id, params, signal, () => this.logLevel ?? 'debug'),
      era: 'legacy',
      client: this.handshake.clientInfo,
      capabilities: this.handshake.capabilities,
      ask,
    });
  }

  async #modern(id, method, params, signal) {
    const meta = params._meta ?? {};
    const requested = method === 'initialize' ? params.protocolVersion : meta[`${META}protocolVersion`];
    if (method === 'initialize' || (requested && requested !== MODERN)) {
      throw new RpcError(-32022, 'unsupported protocol version', { supported: [MODERN], requested });
    }
    const capabilities = meta[`${META}clientCapabilities`];
    if (!requested || !capabilities) throw new RpcError(-32602, `${method} lacks the required _meta`);
    if (method === 'subscriptions/listen') return this.#listen(id, params.notifications);

    const _meta = { [`${META}serverInfo`]: this.#options.info };
    const run = method === 'server/discover' ? () => this.#discovery() : this.#method(method);
    try {
      const result = await run(params, {
        ...this.#call(id, params, signal, () => meta[`${META}logLevel`]),
        era: 'modern',
        client: meta[`${META}clientInfo`],
        capabilities,
        ask: modernAsker(params),
      });
      if (result === NO_REPLY) return result;
      const hints = CACHEABLE.test(method) && { ttlMs: this.#options.ttlMs, cacheScope: 'private' };
      return { resultType: 'complete', ...hints, _meta, ...result };
    } catch (error) {
      if (error instanceof InputRequired) return { ...error.result, _meta };
      throw error;
    }
  }

  #discovery() {
    const { capabilities, instructions } = this.#options;
    return { supportedVersions: [MODERN], capabilities, instructions };
  }

  #listen(id, wanted) {
    const notifications = { ...wanted, resourceSubscriptions: wanted.resourceSubscriptions?.filter(hasUpdates) };
    this.#listens.set(id, notifications);
    const _meta = { [`${META}subscriptionId`]: id };
    this.send({ method: 'notifications/subscriptions/acknowledged', params: { _meta, notifications } });
    return NO_REPLY;
  }

  #method(name) {
    const run = this.#options.methods[name];
    if (!run) throw new RpcError(-32601, `Method not found: ${name}`);
    return run;
  }

  #call(id, params, signal, wantedLevel) {
    const progressToken = params._meta?.progressToken;
    return {
      id,
      params,
      signal,
      progress: (progress, total, message) => {
        if (progressToken === undefined) return;
        this.send({ method: 'notifications/progress', params: { progressToken, progress, total, message } });
      },
      log: (level, data) => {
        if (!wantedLevel() || LEVELS.indexOf(level) < LEVELS.indexOf(wantedLevel())) return;
        this.send({ method: 'notifications/message', params: { level, data } });
      },
    };
  }
}
