// The fixture's tools that ask the client something: by a request in the legacy era, by `input_required` in the modern.
import { elicitation, roots, sampling } from '../lib/questions.mjs';
import { RpcError } from '../lib/rpc-error.mjs';
import { text } from '../lib/stdio-server.mjs';

const string = { type: 'string' };
const options = ['option1', 'option2', 'option3'];
const titled = ['value1', 'value2', 'value3'].map((value) => ({ const: value, title: value.toUpperCase() }));

const DEFAULTS = {
  name: { type: 'string', default: 'John Doe' },
  age: { type: 'integer', default: 30 },
  score: { type: 'number', default: 95.5 },
  status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
  verified: { type: 'boolean', default: true },
};

const ENUMS = {
  untitledSingle: { type: 'string', enum: options },
  titledSingle: { type: 'string', oneOf: titled },
  legacyEnum: { type: 'string', enum: ['opt1', 'opt2', 'opt3'], enumNames: ['One', 'Two', 'Three'] },
  untitledMulti: { type: 'array', items: { type: 'string', enum: options } },
  titledMulti: { type: 'array', items: { anyOf: titled } },
};

const askName = elicitation('Your name?', { name: string });
const EACH_KIND = { elicitation: askName, sampling: sampling('Say hello.'), roots: roots() };

/** A tool that asks what `questions(arguments, call)` gives and returns the answers. */
const asking = (questions, properties) => ({
  schema: { properties },
  run: async (args, call) => text(await call.ask(questions(args, call))),
});

const confirming = {
  async run(_, call) {
    await call.ask({ confirm: elicitation('Go on?', { ok: { type: 'boolean' } }) });
    return text('state-ok');
  },
};

export const questionTools = {
  test_sampling: asking(({ prompt }) => ({ reply: sampling(prompt) }), { prompt: string }),
  test_elicitation: asking(({ message }) => ({ user: elicitation(message, { username: string, email: string }) }), {
    message: string,
  }),
  test_elicitation_sep1034_defaults: asking(() => ({ form: elicitation('Check these.', DEFAULTS, []) })),
  test_elicitation_sep1330_enums: asking(() => ({ form: elicitation('Choose.', ENUMS, []) })),
  test_streaming_elicitation: asking(() => ({ user_name: askName })),
  test_missing_capability: asking((_, call) => {
    if (!call.capabilities.sampling) {
      throw new RpcError(-32021, 'This tool needs sampling.', { requiredCapabilities: { sampling: {} } });
    }
    return { reply: EACH_KIND.sampling };
  }),
  test_input_required_result_elicitation: asking(() => ({ user_name: askName })),
  test_input_required_result_sampling: asking(() => ({ reply: EACH_KIND.sampling })),
  test_input_required_result_list_roots: asking(() => ({ folders: EACH_KIND.roots })),
  test_input_required_result_multiple_inputs: asking(() => EACH_KIND),
  test_input_required_result_capabilities: {
    async run(_, call) {
      const declared = Object.entries(EACH_KIND).filter(([kind]) => call.capabilities[kind]);
      if (call.era === 'modern') return text(await call.ask(Object.fromEntries(declared)));
      // A legacy server knows only the capabilities of the handshake, so it does without what it is refused.
      return text(await Promise.all(declared.map(([kind, question]) => call.ask({ [kind]: question }).catch(() => null))));
    },
  },
  test_input_required_result_request_state: confirming,
  test_input_required_result_tampered_state: confirming,
  test_input_required_result_multi_round: {
    async run(_, call) {
      const { step1 } = await call.ask({ step1: askName });
      const { step2 } = await call.ask({ step2: elicitation('Your colour?', { color: string }) });
      return text({ step1, step2 });
    },
  },
};
