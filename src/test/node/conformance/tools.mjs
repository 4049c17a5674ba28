// The fixture's tools that ask the client nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import { text } from '../lib/stdio-server.mjs';
import { AUDIO, IMAGE, embedded, textItem } from './content.mjs';

const returning = (...content) => ({ run: () => ({ content }) });

const inThreeSteps = (report) => ({
  async run(_, call) {
    for (const percent of [0, 50, 100]) {
      report(call, percent);
      await sleep(50);
    }
    return text('Done.');
  },
});

const SCHEMA_2020_12 = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  $defs: { address: { $anchor: 'addressDef', type: 'object' } },
  properties: { address: { $ref: '#/$defs/address' }, phone: { type: 'string' }, email: { type: 'string' } },
  allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
  if: { required: ['address'] },
  then: { required: ['phone'] },
  else: { required: ['email'] },
  additionalProperties: false,
};

export function plainTools(listChanged) {
  const announcing = (list) => ({
    run() {
      listChanged(list);
      return text('Announced.');
    },
  });
  return {
    test_simple_text: returning(textItem('Some text.')),
    test_image_content: returning(IMAGE),
    test_audio_content: returning(AUDIO),
    test_embedded_resource: returning(embedded('test://embedded')),
    test_multiple_content_types: returning(textItem('Some text.'), IMAGE, embedded('test://embedded')),
    test_error_handling: { run: () => ({ ...text('This tool always fails.'), isError: true }) },
    test_tool_with_progress: inThreeSteps((call, percent) => call.progress(percent, 100)),
    test_tool_with_logging: inThreeSteps((call, percent) => call.log('info', `${percent}% done`)),
    test_logging_tool: {
      run(_, call) {
        call.log('info', 'Logged.');
        return text('Done.');
      },
    },
    test_trigger_tool_change: announcing('tools'),
    test_trigger_prompt_change: announcing('prompts'),
    test_reconnection: inThreeSteps(() => {}),
    json_schema_2020_12_tool: { ...returning(textItem('Done.')), schema: SCHEMA_2020_12 },
    test_header_parameter: {
      schema: { properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } },
      run: ({ region }) => text(`The region is ${region}.`),
    },
  };
}
