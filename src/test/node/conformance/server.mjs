// The stdio server that the official conformance suite expects to find: `node server.mjs both|legacy|modern`.
// It offers the same tools in every era. Only the way in which they ask, log and notify follows the era.
import { elicitation } from '../lib/questions.mjs';
import { RpcError, resourceNotFound } from '../lib/rpc-error.mjs';
import { StdioServer } from '../lib/stdio-server.mjs';
import { IMAGE, embedded, textItem } from './content.mjs';
import { questionTools } from './question-tools.mjs';
import { plainTools } from './tools.mjs';

const tools = { ...plainTools((list) => server.listChanged(list)), ...questionTools };

const prompts = {
  test_simple_prompt: { get: () => [textItem('A prompt with no arguments.')] },
  test_prompt_with_arguments: {
    parameters: ['arg1', 'arg2'],
    get: ({ arg1, arg2 }) => [textItem(`The arguments are ${arg1} and ${arg2}.`)],
  },
  test_prompt_with_embedded_resource: {
    parameters: ['resourceUri'],
    get: ({ resourceUri }) => [embedded(resourceUri), textItem('Read the resource.')],
  },
  test_prompt_with_image: { get: () => [IMAGE, textItem('Describe the image.')] },
  test_input_required_result_prompt: {
    async get(_, call) {
      const answers = await call.ask({ user_context: elicitation('About what?', { context: { type: 'string' } }) });
      return [textItem(`The context is ${answers.user_context.content?.context}.`)];
    },
  },
};

const resources = {
  'test://static-text': { mimeType: 'text/plain', text: 'Some text.' },
  'test://static-binary': { mimeType: 'image/png', blob: IMAGE.data },
  'test://watched-resource': { mimeType: 'text/plain', text: 'Text to subscribe to.' },
};

function find(table, name) {
  if (!Object.hasOwn(table, name)) throw new RpcError(-32602, `Unknown name: ${name}`);
  return table[name];
}

const described = (name) => ({ name, description: `The fixture's ${name}.` });
const listed = (table, details) => Object.entries(table).map(([name, entry]) => ({ ...described(name), ...details(entry, name) }));

const server = new StdioServer({
  eras: process.argv[2],
  info: { name: 'conformance-fixture', version: '1' },
  capabilities: {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
    logging: {},
    completions: {},
  },
  methods: {
    'tools/list': () => ({ tools: listed(tools, ({ schema }) => ({ inputSchema: { type: 'object', ...schema } })) }),
    'tools/call': ({ name, arguments: args = {} }, call) => find(tools, name).run(args, call),
    'prompts/list': () => ({
      prompts: listed(prompts, ({ parameters = [] }) => ({
        arguments: parameters.map((name) => ({ ...described(name), required: true })),
      })),
    }),
    async 'prompts/get'({ name, arguments: args = {} }, call) {
      const contents = await find(prompts, name).get(args, call);
      return { messages: contents.map((content) => ({ role: 'user', content })) };
    },
    'resources/list': () => ({ resources: listed(resources, ({ mimeType }, uri) => ({ uri, mimeType })) }),
    'resources/templates/list': () => ({
      resourceTemplates: [{ ...described('template'), uriTemplate: 'test://template/{id}/data' }],
    }),
    'resources/read'({ uri }, call) {
      const id = /^test:\/\/template\/([^/]+)\/data$/.exec(uri)?.[1];
      const content = id ? { mimeType: 'application/json', text: JSON.stringify({ id }) } : resources[uri];
      if (!content) throw resourceNotFound(uri, call);
      return { contents: [{ uri, ...content }] };
    },
    'completion/complete': () => ({ completion: { values: [] } }),
  },
});
server.serve();
