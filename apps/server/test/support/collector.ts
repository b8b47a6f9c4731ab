import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

const plain = (attributes: any[] = []) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, plainValue(value)]));
const plainValue = (value: any) => value.arrayValue?.values.map(plainValue) ?? Object.values(value)[0];

/** An OTLP/HTTP receiver on loopback. */
export class Collector {
  url = '';
  /** It then takes requests and never answers. */
  isFrozen = false;
  readonly received: { path: string; type: string; body: Buffer }[] = [];
  private readonly server = createServer(async (request, response) => {
    const type = request.headers['content-type']!;
    this.received.push({ path: request.url!, type, body: await buffer(request) });
    if (!this.isFrozen) response.setHeader('content-type', type).end(type === 'application/json' ? '{}' : '');
  });

  async listen() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close() {
    this.server.close().closeAllConnections();
  }

  /** Those that came as JSON. */
  get spans(): any[] {
    return this.received
      .filter(({ type }) => type === 'application/json')
      .flatMap(({ body }) => JSON.parse(body.toString()).resourceSpans)
      .flatMap(({ resource, scopeSpans }) =>
        scopeSpans
          .flatMap(({ spans }) => spans)
          .map((span) => ({
            ...span,
            attributes: plain(span.attributes),
            resource: plain(resource.attributes),
          })),
      );
  }
}
