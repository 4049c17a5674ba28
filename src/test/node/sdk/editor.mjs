// An editor built on one of the official TypeScript clients, behind the few calls in which those differ.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

export const { CLIENT, GATEWAY, TOKEN, PROJECT } = process.env;
export const MODERN = CLIENT === 'v2-modern';
const PATIENCE_MS = 90_000;
const QUESTIONS = {
  'sampling/createMessage': () => ({ role: 'assistant', model: 'none', content: { type: 'text', text: 'sampled é' } }),
  'elicitation/create': () => ({ action: 'accept', content: { name: 'Ada' } }),
  'roots/list': (editor) => ({ roots: [{ uri: pathToFileURL(editor.folder).href }] }),
};
const INFO = { name: CLIENT, version: '1' };
const capabilities = { sampling: {}, elicitation: { form: {} }, roots: { listChanged: true } };
const requestInit = { headers: { Authorization: `Bearer ${TOKEN}` } };

async function v1(server) {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const { SSEClientTransport } = await import('@modelcontextprotocol/sdk/client/sse.js');
  const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/sdk/client/streamableHttp.js');
  const client = new Client(INFO, { capabilities });
  return {
    client,
    transport:
      CLIENT === 'v1-sse'
        ? new SSEClientTransport(new URL(`${GATEWAY}/${server}/sse`), { requestInit })
        : new StreamableHTTPClientTransport(new URL(`${GATEWAY}/${server}/mcp`), { requestInit }),
    answer: (answers) => (client.fallbackRequestHandler = async ({ method }) => answers[method]()),
    callTool: (params, options) => client.callTool(params, undefined, options),
  };
}

async function v2(server) {
  const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
  const versionNegotiation = { mode: MODERN ? { pin: '2026-07-28' } : 'legacy' };
  const client = new Client(INFO, { capabilities, versionNegotiation });
  return {
    client,
    transport: new StreamableHTTPClientTransport(new URL(`${GATEWAY}/${server}/mcp`), { requestInit }),
    answer: (answers) => Object.entries(answers).forEach(([method, answer]) => client.setRequestHandler(method, answer)),
    callTool: (params, options) => client.callTool(params, options),
  };
}

export async function eventually(what, condition) {
  for (const deadline = Date.now() + PATIENCE_MS; !(await condition()); await sleep(25)) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
  }
}

export class Editor {
  folder = PROJECT;
  #sdk;
  #notifications = [];
  #meta = {};

  async connect(server) {
    this.#sdk = await (CLIENT.startsWith('v1') ? v1 : v2)(server);
    this.client = this.#sdk.client;
    this.client.fallbackNotificationHandler = async (notification) => void this.#notifications.push(notification);
    this.#sdk.answer(Object.fromEntries(Object.entries(QUESTIONS).map(([method, run]) => [method, () => run(this)])));
    await this.client.connect(this.#sdk.transport);
    if (CLIENT.startsWith('v2')) assert.equal(this.client.getProtocolEra(), MODERN ? 'modern' : 'legacy');
  }

  call(name, args = {}, options = {}) {
    return this.#sdk.callTool({ name, arguments: args, _meta: this.#meta }, { timeout: PATIENCE_MS, ...options });
  }

  /** All the text of a call that must succeed. */
  async text(name, args, options) {
    const result = await this.call(name, args, options);
    assert.ok(!result.isError, JSON.stringify(result));
    return result.content.map((item) => item.text).join('\n');
  }

  async tools() {
    return (await this.client.listTools()).tools.map((tool) => tool.name);
  }

  async setLogLevel(level) {
    if (MODERN) this.#meta = { 'io.modelcontextprotocol/logLevel': level };
    else await this.client.setLoggingLevel(level);
  }

  /** Asks for changes of the tool list and of these resources. */
  async subscribe(...uris) {
    if (MODERN) await this.client.listen({ toolsListChanged: true, resourceSubscriptions: uris });
    else for (const uri of uris) await this.client.subscribeResource({ uri });
  }

  /** The params of each such notification so far. */
  heard(method) {
    return this.#notifications.filter((each) => each.method === `notifications/${method}`).map((each) => each.params);
  }

  async close() {
    await this.#sdk.transport.terminateSession?.();
    await this.client.close();
  }
}
