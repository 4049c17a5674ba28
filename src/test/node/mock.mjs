// A scriptable stdio MCP server. The options below shape its life; the tools in mock/tools.mjs act during a call.
import { appendFileSync, existsSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { StdioServer } from './lib/stdio-server.mjs';
import { createMethods } from './mock/methods.mjs';
import { NOISE, fileAppears, stayAlive, writeBytewise } from './mock/faults.mjs';

const flag = { type: 'boolean' };
const value = { type: 'string' };
const { values } = parseArgs({
  allowPositionals: true,
  strict: false,
  options: {
    era: { ...value, default: 'legacy' }, // legacy, modern or both
    name: { ...value, default: 'mock' },
    version: { ...value, default: '1' },
    revision: value, // the legacy revision to answer, whatever was asked
    instructions: value,
    script: value, // a JSON file of these options, read at each start
    record: value, // a file that gains a line {pid, event} or {pid, message} for the start, each message and the end

    tool: { ...value, multiple: true, default: [] }, // one more tool of this name, which echoes
    tools: value, // so many more, named tool_0 and up
    only: value, // list just these built-in tools, with commas between; the empty string lists none
    describe: value, // JSON: more members for the definitions of tools, by name
    'page-size': value,
    'ttl-ms': value,
    'no-list-changed': flag, // does not declare listChanged
    'ask-roots': flag, // right after the handshake and when they change, as server-filesystem does

    'start-delay': value, // milliseconds
    'wait-for': value, // starts once this file exists
    'fail-start': value, // writes this to stderr and exits with 1
    'fail-until': value, // fails to start until this file exists
    lock: value, // fails to start while another mock holds this file
    silent: flag, // answers nothing
    'on-discover': value, // exit, silent or invalid
    'crash-on': value, // exits with 1 on receiving this method
    'exit-after': value, // milliseconds
    banner: flag, // noise on stdout before the first message
    crlf: flag,
    bytewise: flag, // writes one byte at a time
    stubborn: flag, // ignores the end of stdin and SIGTERM
  },
});
const options = { ...values, ...(values.script && JSON.parse(readFileSync(values.script, 'utf8'))) };

function record(entry) {
  if (options.record) appendFileSync(options.record, `${JSON.stringify({ pid: process.pid, ...entry })}\n`);
}

function fail(reason) {
  writeSync(2, `${reason}\n`);
  process.exit(1);
}

function takeLock(file) {
  const holder = existsSync(file) && Number(readFileSync(file, 'utf8'));
  if (holder && isAlive(holder)) fail(`the lock is held by ${holder}`);
  writeFileSync(file, String(process.pid));
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function intercept(message) {
  record({ message });
  if (message.method === 'notifications/cancelled') state.cancelled++;
  if (options['crash-on'] && message.method === options['crash-on']) fail(`crashed on ${message.method}`);
  if (message.method !== 'server/discover' || !options['on-discover']) return options.silent;
  if (options['on-discover'] === 'exit') fail('expected initialize');
  if (options['on-discover'] === 'invalid') server.send({ id: message.id, error: { code: -32602, message: 'Invalid' } });
  return true;
}

function onNotification({ method }) {
  const rootsMayDiffer = method === 'notifications/initialized' || method === 'notifications/roots/list_changed';
  if (options['ask-roots'] && rootsMayDiffer && server.handshake.capabilities.roots) {
    state.roots = server.request('roots/list').then((answer) => answer.roots, () => null);
  }
}

function write(line) {
  const framed = line + (options.crlf ? '\r\n' : '\n');
  if (options.bytewise) writeBytewise(framed);
  else process.stdout.write(framed);
}

record({ event: 'start' });
if (options['fail-start']) fail(options['fail-start']);
if (options['fail-until'] && !existsSync(options['fail-until'])) fail('not ready: the flag file is missing');
if (options.lock) takeLock(options.lock);
if (options.stubborn) stayAlive();
if (options['exit-after']) setTimeout(() => fail('time is up'), Number(options['exit-after']));
if (options['start-delay']) await sleep(Number(options['start-delay']));
if (options['wait-for']) await fileAppears(options['wait-for']);
if (options.banner) process.stdout.write(NOISE);

const state = { options, cancelled: 0 };
const lists = options['no-list-changed'] ? {} : { listChanged: true };
const server = new StdioServer({
  eras: options.era,
  info: { name: options.name, version: options.version },
  instructions: options.instructions,
  revision: options.revision,
  ttlMs: Number(options['ttl-ms'] ?? 0),
  capabilities: { tools: lists, prompts: lists, resources: { ...lists, subscribe: true }, logging: {}, completions: {} },
  methods: createMethods(state),
  intercept,
  onNotification,
  write,
});
state.server = server;
server.serve(() => {
  record({ event: 'eof' });
  if (!options.stubborn) process.exit(0);
});
