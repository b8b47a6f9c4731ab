import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

/** What the model says. One that `hangs` never ends its answer. */
export type Reply = { text: string; hangs?: boolean } | { tool: string; input: object };

/** A streaming Chat Completions endpoint on loopback, which gives the replies in order. */
export async function startMockModel() {
  const replies: Reply[] = [];
  const conversations: any[][] = [];
  const server = createServer(async (request, response) => {
    const { messages, stream, tools } = (await json(request)) as any;
    // Agents also ask on the side, for a title or a summary.
    const reply = stream && tools?.length ? replies.shift() : undefined;
    if (!reply) return void response.writeHead(400).end('{"error":{"message":"No reply is scripted."}}');
    conversations.push(messages);

    const send = (delta: object, finish_reason: string | null = null) =>
      response.write(
        `data: ${JSON.stringify({ id: 'mock', model: 'mock', choices: [{ index: 0, delta, finish_reason }] })}\n\n`,
      );
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if ('tool' in reply) {
      const call = { name: reply.tool, arguments: JSON.stringify(reply.input) };
      send({
        role: 'assistant',
        tool_calls: [{ index: 0, id: `call-${conversations.length}`, type: 'function', function: call }],
      });
    } else {
      send({ role: 'assistant', content: reply.text });
      if (reply.hangs) return;
    }
    send({}, 'tool' in reply ? 'tool_calls' : 'stop');
    response.end('data: [DONE]\n\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    replies,
    /** The messages of each request that was answered. */
    conversations,
    close: () => server.close().closeAllConnections(),
  };
}
