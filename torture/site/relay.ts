import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

const SERVER_ERROR = /^HTTP\/1\.1 5(?!03)/;

/** The network before a server, at an address that outlasts the server's restarts. */
export class Relay {
  url!: string;
  /** Requests arrive, and their connections break at the first byte of an answer. */
  losesAnswers = false;
  private readonly sockets = new Set<Socket>();

  /** `target` gives the URL for each new connection. `onServerError` hears of every 5xx but a 503, whoever asked. */
  static async to(target: () => string | undefined, onServerError: (answer: string) => void = () => {}) {
    const relay = new Relay();
    const listener = createServer({ noDelay: true }, (client) => {
      const url = target();
      if (url) relay.link(client, Number(new URL(url).port), onServerError);
      // Not at once: on Node 20, a process's first fetch hangs if its connection closes before it has sent anything.
      else client.on('data', () => client.destroy()).on('error', () => {});
    });
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    relay.url = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
    return relay;
  }

  cutConnections() {
    for (const socket of this.sockets) socket.destroy();
  }

  private link(client: Socket, port: number, onServerError: (answer: string) => void) {
    const server = connect({ host: '127.0.0.1', port, noDelay: true });
    this.sockets.add(client);
    server.on('data', (data) => {
      if (SERVER_ERROR.test(data.toString('latin1', 0, 12))) onServerError(String(data));
      if (this.losesAnswers) client.destroy();
    });
    server.on('error', () => client.destroy());
    client.on('error', () => client.destroy());
    client.on('close', () => {
      server.destroy();
      this.sockets.delete(client);
    });
    client.pipe(server).pipe(client);
  }
}
