// The mock's lists and the requests that use them.
import { RpcError, resourceNotFound } from '../lib/rpc-error.mjs';
import { text } from '../lib/stdio-server.mjs';
import { ANNOTATIONS, PARAMETERS, createTools } from './tools.mjs';

export function createMethods(state) {
  const { options } = state;
  const tools = createTools(state);
  const listed = options.only?.split(',').filter(Boolean) ?? Object.keys(tools);
  const numbered = Array.from({ length: Number(options.tools ?? 0) }, (_, n) => `tool_${n}`);
  const added = {
    tools: new Set([...options.tool, ...numbered]),
    prompts: new Set(['greet']),
    resources: new Set(['note']),
  };
  state.added = added;

  function page(key, items, cursor) {
    const from = cursor === undefined ? 0 : Number(/^from:(\d+)$/.exec(cursor)?.[1]);
    if (Number.isNaN(from)) throw new RpcError(-32602, 'Invalid cursor');
    const to = from + Number(options['page-size'] ?? items.length);
    return { [key]: items.slice(from, to), nextCursor: to < items.length ? `from:${to}` : undefined };
  }

  const tool = (name) => ({
    name,
    description: `The mock's ${name} tool.`,
    inputSchema: { type: 'object', properties: PARAMETERS[name] ?? {} },
    annotations: ANNOTATIONS[name],
    ...JSON.parse(options.describe ?? '{}')[name],
  });
  const prompt = (name) => ({ name, description: 'Greets.', arguments: [{ name: 'who' }] });
  const resource = (name) => ({ name, uri: `${options.name}://${name}`, mimeType: 'text/plain' });
  const template = { name: 'item', uriTemplate: `${options.name}://item/{id}` };

  return {
    'tools/list': ({ cursor }) => page('tools', [...listed, ...added.tools].map(tool), cursor),
    'prompts/list': ({ cursor }) => page('prompts', [...added.prompts].map(prompt), cursor),
    'resources/list': ({ cursor }) => page('resources', [...added.resources].map(resource), cursor),
    'resources/templates/list': () => ({ resourceTemplates: [template] }),
    'tools/call'({ name, arguments: args = {} }, call) {
      if (Object.hasOwn(tools, name)) return tools[name](args, call);
      if (added.tools.has(name)) return tools.echo({ text: name, ...args });
      throw new RpcError(-32602, `Unknown tool: ${name}`);
    },
    'prompts/get'({ name, arguments: args }) {
      if (!added.prompts.has(name)) throw new RpcError(-32602, `Unknown prompt: ${name}`);
      const greeting = `Hello ${args?.who ?? 'you'}, from ${options.name}`;
      return { messages: [{ role: 'user', content: { type: 'text', text: greeting } }] };
    },
    'resources/read'({ uri }, call) {
      const known = [...added.resources].some((name) => resource(name).uri === uri);
      if (!known && !uri.startsWith(`${options.name}://item/`)) throw resourceNotFound(uri, call);
      return { contents: [{ uri, mimeType: 'text/plain', text: `text of ${uri}` }] };
    },
    'completion/complete': ({ argument }) => ({ completion: { values: [`${argument.value}-${options.name}`] } }),
    'mock/echo': (params) => ({ echoed: params }),
    'mock/ask': async ({ method, params }) => ({ answer: await state.server.request(method, params) }),
    'mock/end-listens': () => ({ ended: state.server.endListens() }),
    // Any task is complete, and its result is `text`, else the pid of the process that was asked.
    'tasks/get': ({ taskId, text: given }) => ({ taskId, status: 'completed', result: text(given ?? process.pid) }),
  };
}
