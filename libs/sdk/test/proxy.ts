import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

/** What happens to one request. `forward` sends it to the real server and gives the answer. */
export type Fault = (response: ServerResponse, forward: () => Promise<IncomingMessage>) => unknown;

const passOn: Fault = async (response, forward) => {
  const answer = await forward();
  response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
  answer.on('error', () => response.destroy()).pipe(response);
};

/** The server does the work, and the client never hears of it. */
export const loseAnswer: Fault = async (response, forward) => {
  await forward();
  response.destroy();
};

export const neverAnswer: Fault = () => {};

export const answerWith =
  (status: number, body: string, headers = {}): Fault =>
  (response) =>
    response.writeHead(status, headers).end(body);

export const cutAfter =
  (bytes: number): Fault =>
  async (response, forward) => {
    const answer = await forward();
    response.writeHead(answer.statusCode!, answer.headers);
    let received = Buffer.alloc(0);
    for await (const chunk of answer) {
      received = Buffer.concat([received, chunk]);
      if (received.length >= bytes) break;
    }
    response.write(received.subarray(0, bytes), () => response.socket!.end());
  };

/** Stands before a real server. Each request takes the next fault, and passes once there are none left. */
export async function startProxy(target: string, faults: Fault[] = []) {
  const requests: IncomingMessage[] = [];
  const proxy = createServer((incoming, response) => {
    requests.push(incoming);
    const forward = async () => {
      const outgoing = request(target + incoming.url, {
        method: incoming.method,
        headers: incoming.headers,
        agent: false,
      });
      response.on('close', () => outgoing.destroy());
      incoming.pipe(outgoing.on('error', () => response.destroy()));
      return new Promise<IncomingMessage>((resolve) => outgoing.on('response', resolve));
    };
    (faults.shift() ?? passOn)(response, forward);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    requests,
    close() {
      proxy.close().closeAllConnections();
    },
  };
}
