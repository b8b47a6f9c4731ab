import type { Caller } from '@turnlog/domain';
import { type LeaseRef, parseEventLines, type WorkerProtocol } from '@turnlog/sdk';
import pLimit from 'p-limit';
import { readAppendBody } from '../events/append-body.js';
import { readRequestBody } from './request-body.js';
import type { Holding, WorkerGateway } from './worker-gateway.js';

/** A worker stores many small files at once, which only over HTTP share a request. */
const BLOBS_AT_ONCE = 16;

const asBody = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

/** The protocol without HTTP. What an agent writes still passes the checks of the routes. */
export function inProcessProtocol(gateway: WorkerGateway, caller: Caller): WorkerProtocol {
  const holding = ({ session_id, epoch }: LeaseRef): Holding => ({ session_id, epoch, caller });
  const inTurn = pLimit(BLOBS_AT_ONCE);
  return {
    claim: (request, signal) => gateway.claim(caller, request, signal),
    heartbeat: (leases) => gateway.heartbeat(caller, leases),
    nextOrder: (lease, poll, signal) => gateway.nextOrder(holding(lease), poll, signal),
    confirmReady: (lease) => gateway.confirmReady(holding(lease)),
    startTurn: (lease, turnId) => gateway.startTurn(holding(lease), turnId),
    appendEvents: async (lease, batch, events) =>
      gateway.appendEvents(holding(lease), batch, readAppendBody(asBody(events)).events),
    reportUsage: (lease, batch, usage) => gateway.reportUsage(holding(lease), batch, usage),
    openRequest: async (lease, batch, request) =>
      gateway.openRequest(holding(lease), batch, readRequestBody(asBody(request))),
    awaitResolution: (lease, id, wait, signal) => gateway.awaitResolution(holding(lease), id, wait, signal),
    endTurn: (lease, turnId, ending) => gateway.endTurn(holding(lease), turnId, ending),
    putBlob: (lease, { kind, sha256 }, bytes, body) =>
      inTurn(() => gateway.putBlobs(holding(lease), kind, [{ sha256, bytes, body }])),
    getBlob: async (lease, blob) => (await inTurn(() => gateway.openBlob(holding(lease), blob))).body,
    readHistory: async (lease, beforeSeq) =>
      parseEventLines((await gateway.readHistory(holding(lease), beforeSeq)).toString()),
    release: (lease, release) => gateway.release(holding(lease), release),
  };
}
