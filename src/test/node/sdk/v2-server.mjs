// A stdio server built on the official v2 SDK. With `modern` it refuses the legacy handshake.
import { McpServer, acceptedContent, inputRequired } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const text = (value) => ({ content: [{ type: 'text', text: value }] });

function create() {
  const server = new McpServer({ name: 'v2-server', version: '1' }, { capabilities: { logging: {} } });
  const sum = { inputSchema: z.object({ a: z.number(), b: z.number() }), outputSchema: z.object({ sum: z.number() }) };
  server.registerTool('add', sum, ({ a, b }) => ({ ...text(String(a + b)), structuredContent: { sum: a + b } }));
  server.registerTool('era', {}, ({ mcpReq }) => text(mcpReq.envelope ? 'modern' : 'legacy'));
  server.registerTool('greet', {}, ({ mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, 'who');
    if (answer) return text(`Hello ${answer.name}`);
    const who = inputRequired.elicit({ message: 'Your name?', requestedSchema: z.object({ name: z.string() }) });
    return inputRequired({ inputRequests: { who } });
  });
  server.registerTool('grow', {}, () => {
    server.registerTool('grown', {}, () => text('here'));
    return text('grew');
  });
  server.registerPrompt('hello', {}, () => ({ messages: [{ role: 'user', content: { type: 'text', text: 'Hello' } }] }));
  server.registerResource('note', 'v2://note', {}, (uri) => ({ contents: [{ uri: uri.href, text: 'A note' }] }));
  return server;
}

serveStdio(create, process.argv[2] === 'modern' ? { legacy: 'reject' } : {});
