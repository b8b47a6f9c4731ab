import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

type Link = { client: Socket; server: Socket; isSilent: boolean; isForgotten: boolean };

/** Gives whole messages of the server: a letter for the type, a length, and a body. */
function onMessages(socket: Socket, handle: (type: string, message: Buffer) => void) {
  let pending = Buffer.alloc(0);
  socket.on('data', (data) => {
    pending = Buffer.concat([pending, data]);
    while (pending.length >= 5 && pending.length > pending.readInt32BE(1)) {
      const length = 1 + pending.readInt32BE(1);
      handle(String.fromCharCode(pending[0]), pending.subarray(0, length));
      pending = pending.subarray(length);
    }
  });
}

/** A faulty network between a log and its PostgreSQL server. */
export class Proxy {
  url!: string;
  /** How many answers to appends are still to be lost, each with its connection. */
  repliesToLose = 0;
  losesNotifications = false;
  notificationCount = 0;
  /** The next append reaches the server without the message that ends a request. */
  stallsNextAppend = false;
  private isFrozen = false;
  private readonly links = new Set<Link>();
  private readonly listener = createServer({ noDelay: true, allowHalfOpen: true });

  static async to(databaseUrl: string) {
    const proxy = new Proxy();
    const url = new URL(databaseUrl);
    const port = Number(url.port);
    proxy.listener.on('connection', (client) =>
      proxy.link(client, connect({ host: url.hostname, port, noDelay: true })),
    );
    await once(proxy.listener.listen(0, '127.0.0.1'), 'listening');
    url.port = String((proxy.listener.address() as AddressInfo).port);
    proxy.url = url.href;
    return proxy;
  }

  /** Connections stay open and new ones are taken, but nothing passes. */
  freeze() {
    this.isFrozen = true;
    for (const link of this.links) link.isSilent = true;
  }

  /** New connections work again. The old ones stay silent. */
  thaw() {
    this.isFrozen = false;
  }

  /** As after a reboot: a client learns that its connection is gone only by using it. */
  forgetConnections() {
    for (const link of this.links) link.isForgotten = true;
  }

  cutConnections() {
    for (const link of this.links) this.cut(link);
  }

  async close() {
    this.cutConnections();
    await once(this.listener.close(), 'close');
  }

  private link(client: Socket, server: Socket) {
    const link = { client, server, isSilent: this.isFrozen, isForgotten: false };
    this.links.add(link);
    for (const socket of [client, server]) {
      for (const event of ['end', 'error']) socket.on(event, () => link.isSilent || this.cut(link));
    }

    let isAppending = false;
    client.on('data', (data) => {
      if (link.isForgotten) return this.cut(link);
      if (link.isSilent) return;
      isAppending = data.includes('"hash":');
      link.isSilent = isAppending && this.stallsNextAppend;
      if (link.isSilent) this.stallsNextAppend = false;
      server.write(link.isSilent ? data.subarray(0, -5) : data);
    });
    onMessages(server, (type, message) => {
      if (link.isSilent || link.isForgotten) return;
      if (type === 'A') this.notificationCount++;
      if (type === 'A' && this.losesNotifications) return;
      if (type === 'D' && isAppending && this.repliesToLose > 0) {
        this.repliesToLose--;
        return this.cut(link);
      }
      client.write(message);
    });
  }

  private cut(link: Link) {
    link.client.destroy();
    link.server.destroy();
    this.links.delete(link);
  }
}
