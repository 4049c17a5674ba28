// One official TypeScript client against real servers behind the gateway. TypeScriptClientsTest starts it.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { z } from 'zod';
import { CLIENT, Editor, MODERN, PROJECT, eventually } from './editor.mjs';

const UNICODE = 'é — 漢字 😀';

function server(name, define) {
  describe(name, { concurrency: false }, () => {
    const editor = new Editor();
    before(() => editor.connect(name));
    after(() => editor.close());
    define(editor);
  });
}

function everything(editor) {
  const note = 'demo://resource/dynamic/text/1';

  test('tools', async () => {
    assert.ok((await editor.tools()).includes('get-sum'));
    assert.equal(await editor.text('echo', { message: UNICODE }), `Echo: ${UNICODE}`);
    assert.ok((await editor.call('get-tiny-image')).content.some((item) => item.type === 'image'));
    const { structuredContent } = await editor.call('get-structured-content', { location: 'Chicago' });
    assert.equal(typeof structuredContent.temperature, 'number');
    assert.match(editor.client.getInstructions(), /Everything/);
  });

  test('resources', async () => {
    assert.ok((await editor.client.listResources()).resources.length > 0);
    assert.equal((await editor.client.listResourceTemplates()).resourceTemplates.length, 2);
    assert.match((await editor.client.readResource({ uri: note })).contents[0].text, /Resource 1/);
  });

  test('prompts and completion', async () => {
    assert.ok((await editor.client.listPrompts()).prompts.some((prompt) => prompt.name === 'args-prompt'));
    const prompt = await editor.client.getPrompt({ name: 'args-prompt', arguments: { city: 'Zürich' } });
    assert.match(prompt.messages[0].content.text, /Zürich/);
    const ref = { type: 'ref/prompt', name: 'completable-prompt' };
    const { completion } = await editor.client.complete({ ref, argument: { name: 'department', value: 'Eng' } });
    assert.deepEqual(completion.values, ['Engineering']);
  });

  test('sampling', async () => assert.match(await editor.text('trigger-sampling-request', { prompt: 'Hi' }), /sampled é/));

  test('elicitation', async () => assert.match(await editor.text('trigger-elicitation-request'), /Ada/));

  test('roots', async () => assert.ok((await editor.text('get-roots-list')).includes(PROJECT)));

  test('resource updates', async () => {
    await editor.subscribe(note);
    await editor.text('toggle-subscriber-updates');
    await eventually('an update', () => editor.heard('resources/updated').some(({ uri }) => uri === note));
    await editor.text('toggle-subscriber-updates');
  });

  test('a task that asks a question', async () => {
    const params = { name: 'simulate-research-query', arguments: { topic: 'python', ambiguous: true } };
    if (MODERN) {
      // The modern era has no such tasks, so the gateway waits for the result.
      assert.match(await editor.text(params.name, params.arguments), /Research Report/);
      return;
    }
    const request = (method, fields) => editor.client.request({ method, params: fields }, z.looseObject({}));
    const { taskId } = (await request('tools/call', { ...params, task: { ttl: 60_000 } })).task;
    assert.deepEqual((await request('tasks/list')).tasks.map((task) => task.taskId), [taskId]);
    assert.match((await request('tasks/result', { taskId })).content[0].text, /User accepted/);
    assert.equal((await request('tasks/get', { taskId })).status, 'completed');
  });
}

function filesystem(editor) {
  const allowed = (folder) => async () => (await editor.text('list_allowed_directories')).endsWith(folder);

  test('works in the roots', async () => {
    await eventually('the roots', allowed(PROJECT));
    const path = join(PROJECT, 'notes é.txt');
    await editor.text('write_file', { path, content: UNICODE });
    assert.equal(readFileSync(path, 'utf8'), UNICODE);
    assert.equal(await editor.text('read_text_file', { path }), UNICODE);
    assert.equal((await editor.call('read_text_file', { path: join(PROJECT, 'missing') })).isError, true);
  });

  if (!MODERN) {
    test('follows a change of roots', async () => {
      editor.folder = join(PROJECT, 'inner');
      mkdirSync(editor.folder);
      await editor.client.sendRootsListChanged();
      await eventually('the new roots', allowed(editor.folder));
    });
  }
}

function memory(editor) {
  test('remembers', async () => {
    const entity = { name: CLIENT, entityType: 'client', observations: [UNICODE] };
    await editor.text('create_entities', { entities: [entity] });
    assert.deepEqual((await editor.call('open_nodes', { names: [CLIENT] })).structuredContent.entities, [entity]);
  });
}

const v2 = (expectedEra) => (editor) => {
  test(`is spoken to in the ${expectedEra} era`, async () => assert.equal(await editor.text('era'), expectedEra));

  test('tools, prompts and resources', async () => {
    assert.deepEqual((await editor.call('add', { a: 2, b: 0.5 })).structuredContent, { sum: 2.5 });
    assert.equal((await editor.client.getPrompt({ name: 'hello' })).messages[0].content.text, 'Hello');
    assert.equal((await editor.client.readResource({ uri: 'v2://note' })).contents[0].text, 'A note');
  });

  test('a question', async () => assert.equal(await editor.text('greet'), 'Hello Ada'));

  test('a changed list', async () => {
    await editor.subscribe();
    assert.ok(!(await editor.tools()).includes('grown'));
    const earlier = editor.heard('tools/list_changed').length;
    await editor.text('grow');
    await eventually('list_changed', () => editor.heard('tools/list_changed').length > earlier);
    assert.ok((await editor.tools()).includes('grown'));
  });
};

/** What no reference server shows on demand. */
function mock(editor) {
  const info = async () => JSON.parse(await editor.text('info'));

  test('logging', async () => {
    await editor.setLogLevel('warning');
    await editor.text('log', { level: 'info', text: 'quiet' });
    await editor.text('log', { level: 'error', text: 'loud' });
    await eventually('a log message', () => editor.heard('message').length > 0);
    assert.deepEqual(editor.heard('message').map(({ data }) => data), ['loud']);
  });

  test('progress, then cancellation', async () => {
    const cancellation = new AbortController();
    const reports = [];
    const options = { signal: cancellation.signal, onprogress: (report) => reports.push(report) };
    const call = editor.call('wait', { file: join(PROJECT, 'never'), text: 'waiting' }, options);
    await eventually('progress', () => reports.length > 0);
    assert.deepEqual(reports, [{ progress: 1, total: 2, message: 'waiting' }]);
    cancellation.abort();
    await assert.rejects(call);
    await eventually('the server to hear of it', async () => (await info()).cancelled === 1);
  });

  test('unknown methods and fields', async () => {
    const params = { future: [1, { x: null }] };
    const { echoed } = await editor.client.request({ method: 'mock/echo', params }, z.looseObject({}));
    assert.deepEqual(echoed.future, params.future);
    // The modern era's status for this is 404, which the client reports as an HTTP error that quotes the reply.
    const notFound = MODERN ? /"code":-32601/ : { code: -32601 };
    await assert.rejects(editor.client.request({ method: 'no/such' }, z.looseObject({})), notFound);
  });

  test('goes on after the server is killed', async () => {
    const { pid } = await info();
    await assert.rejects(editor.call('crash', { code: 7, stderr: 'out of cheese' }), /out of cheese/);
    assert.notEqual((await info()).pid, pid);
  });
}

describe(CLIENT, { concurrency: true }, () => {
  server('everything', everything);
  server('filesystem', filesystem);
  server('memory', memory);
  server('v2', v2(MODERN ? 'modern' : 'legacy'));
  server('v2-modern', v2('modern'));
  server('mock', mock);
});
