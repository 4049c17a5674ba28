// A stand-in for a chat-completions API on loopback: it calls each offered tool whose name ends as given, and prints the results.
// Usage: node model.mjs PORT TOOL_NAME_ENDING
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const [port, ending] = process.argv.slice(2);

function answer({ messages, tools = [] }) {
  const results = messages.filter((message) => message.role === 'tool').map((message) => message.content);
  const names = tools.map((tool) => tool.function?.name ?? '').filter((name) => name.endsWith(ending));
  if (results.length > 0 || names.length === 0) {
    results.forEach((result) => console.log(typeof result === 'string' ? result : JSON.stringify(result)));
    return { role: 'assistant', content: `Called ${results.length} tools.` };
  }
  const calls = names.map((name, index) => ({ index, id: `call_${index}`, type: 'function', function: { name, arguments: '{}' } }));
  return { role: 'assistant', content: null, tool_calls: calls };
}

createServer(async (request, response) => {
  if (!request.url.endsWith('/chat/completions')) {
    response.writeHead(404).end();
    return;
  }
  const asked = await json(request);
  const message = answer(asked);
  const finish_reason = message.tool_calls ? 'tool_calls' : 'stop';
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  const reply = (object, choice) =>
    JSON.stringify({ id: 'reply', object, created: 0, model: asked.model, usage, choices: [{ index: 0, ...choice }] });
  if (!asked.stream) {
    response.writeHead(200, { 'content-type': 'application/json' }).end(reply('chat.completion', { message, finish_reason }));
    return;
  }
  const chunks = [{ delta: message, finish_reason: null }, { delta: {}, finish_reason }];
  const events = [...chunks.map((choice) => reply('chat.completion.chunk', choice)), '[DONE]'];
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.map((data) => `data: ${data}\n\n`).join(''));
}).listen(Number(port), '127.0.0.1', () => console.log('listening'));
