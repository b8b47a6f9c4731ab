import { parseEventLines } from './framing.js';
import { path } from './path.js';
import { type ClientOptions, Transport } from './transport.js';
import { BlobCarrier } from './worker-blobs.js';
import type { Batch, BlobRef, LeaseRef, WorkerProtocol } from './worker-protocol.js';

const TIMEOUT_MS = 30_000;
/** The server takes no request for longer. */
const UPLOAD_SECONDS = 120;

const leasePath = ({ session_id, epoch }: LeaseRef): string =>
  path`/v1/worker/sessions/${session_id}/leases/${String(epoch)}`;
const turnPath = (lease: LeaseRef, turnId: string): string => leasePath(lease) + path`/turns/${turnId}`;

const blobsPath = (lease: LeaseRef, { kind }: BlobRef): string => leasePath(lease) + path`/blobs/${kind}`;

type Write = Parameters<Transport['jsonOnce']>[0];

const numbered = (lease: LeaseRef, { turn_id, batch }: Batch, route: string, body: object): Write => ({
  path: `${turnPath(lease, turn_id)}/${route}`,
  query: { batch },
  body,
});

/** The worker protocol over HTTP. Each call is sent once, since a worker has its own reasons to go on trying. */
export function workerClient({ url, key }: Pick<ClientOptions, 'url' | 'key'>): WorkerProtocol {
  /** The time that a long poll is meant to wait is no silence. */
  const waiting = (seconds: number): Transport =>
    new Transport({ url, key, timeoutMs: TIMEOUT_MS + seconds * 1000 });
  const transport = waiting(0);
  const blobs = new BlobCarrier(transport, waiting(UPLOAD_SECONDS));
  const ask = <Body>(call: Write): Promise<Body> => transport.jsonOnce({ ...call, method: 'POST' });
  /** For the routes that answer 204, which has no JSON to read. */
  const tell = async (call: Write): Promise<void> =>
    void (await transport.jsonOnce({ ...call, method: 'POST' }, (text) => text && JSON.parse(text)));

  return {
    claim: (body, signal) =>
      waiting(body.wait).jsonOnce({ method: 'POST', path: '/v1/worker/claims', body, signal }),
    heartbeat: (leases) => ask({ path: '/v1/worker/heartbeats', body: { leases } }),
    nextOrder: (lease, query, signal) =>
      waiting(query.wait).jsonOnce({ path: `${leasePath(lease)}/order`, query, signal }),
    confirmReady: (lease) => tell({ path: `${leasePath(lease)}/ready` }),
    startTurn: (lease, turnId) => ask({ path: `${turnPath(lease, turnId)}/start` }),
    appendEvents: (lease, batch, events) => tell(numbered(lease, batch, 'events', events)),
    reportUsage: (lease, batch, usage) => tell(numbered(lease, batch, 'usage', usage)),
    openRequest: (lease, batch, request) => ask(numbered(lease, batch, 'requests', request)),
    awaitResolution: (lease, id, wait, signal) =>
      waiting(wait).jsonOnce({ path: leasePath(lease) + path`/requests/${id}`, query: { wait }, signal }),
    endTurn: (lease, turnId, body) => tell({ path: `${turnPath(lease, turnId)}/end`, body }),
    putBlob: (lease, blob, bytes, body, signal) =>
      blobs.put({ path: blobsPath(lease, blob), signal }, blob.sha256, bytes, body),
    getBlob: (lease, blob, signal) => blobs.get({ path: blobsPath(lease, blob), signal }, blob.sha256),
    readHistory: (lease, beforeSeq) =>
      transport.jsonOnce({ path: `${leasePath(lease)}/events`, query: { beforeSeq } }, parseEventLines),
    release: (lease, body) => tell({ path: `${leasePath(lease)}/release`, body }),
  };
}
