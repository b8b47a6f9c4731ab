import { once } from 'node:events';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Answer, Api } from './api.js';

/** A request on a connection of its own, which sends and reads only when told to. */
export class OpenRequest {
  readonly outgoing: ClientRequest;
  /** Undefined if the connection closes first. */
  readonly response: Promise<IncomingMessage | undefined>;
  readonly closed: Promise<unknown>;

  constructor(
    { server }: Api,
    method: string,
    private readonly path: string,
    headers: Record<string, string | number> = {},
  ) {
    this.outgoing = request(server.url + path, {
      method,
      agent: false,
      headers: {
        authorization: `Bearer ${server.key}`,
        'content-type': 'application/json',
        connection: 'keep-alive',
        ...headers,
      },
    }).on('error', () => {});
    this.closed = new Promise((resolve) => this.outgoing.on('close', resolve));
    this.response = new Promise((resolve) =>
      this.outgoing.on('response', resolve).on('close', () => resolve(undefined)),
    );
    this.outgoing.flushHeaders();
  }

  async answer(): Promise<Answer> {
    const response = (await this.response)!;
    const body = await text(response);
    const headers = new Headers(response.headers as Record<string, string>);
    return {
      path: this.path,
      status: response.statusCode!,
      headers,
      text: body,
      body: body && JSON.parse(body),
    };
  }
}

/** A connection that has been sent this text, and keeps what comes back. */
export async function openSocket({ server }: Api, sent: string) {
  const { hostname, port } = new URL(server.url);
  const socket = connect(Number(port), hostname).on('error', () => {});
  const connection = { socket, received: '', closed: new Promise((resolve) => socket.on('close', resolve)) };
  socket.on('data', (piece) => (connection.received += piece));
  await once(socket, 'connect');
  socket.write(sent);
  return connection;
}
