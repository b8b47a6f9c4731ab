import shared from '@eventstore/db-client/generated/shared_pb.js';
import streams, { type AppendReq, type ReadReq } from '@eventstore/db-client/generated/streams_pb.js';
import { Metadata, status } from '@grpc/grpc-js';
import { NO_STREAM, type Proposal, type Recorded, type Storage } from './double-storage.js';

const { AppendResp, ReadResp } = streams;
const { BACKWARDS } = streams.ReadReq.Options.ReadDirection;

const MAX_APPEND_SIZE = 1024 * 1024;
const SEARCH_WINDOW = 32;
const UUID = /^(?!0{8}(-0{4}){3}-0{12})[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** An error as the server sends it: a status, and trailers that name the exception. */
export function rpcError(code: status, details: string, trailers: Record<string, string> = {}) {
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(trailers)) metadata.set(name, value);
  return Object.assign(new Error(details), { code, details, metadata });
}

export const nameIn = (options: { getStreamIdentifier(): shared.StreamIdentifier | undefined }) =>
  Buffer.from(options.getStreamIdentifier()!.getStreamName_asU8()).toString();

const identifier = (name: string) => new shared.StreamIdentifier().setStreamName(Buffer.from(name));

function refuseTombstoned(storage: Storage, stream: string) {
  if (!storage.isTombstoned(stream)) return;
  throw rpcError(status.FAILED_PRECONDITION, `Event stream '${stream}' is deleted.`, {
    exception: 'stream-deleted',
    'stream-name': stream,
  });
}

function proposalIn(request: AppendReq): Proposal {
  const message = request.getProposedMessage()!;
  const id = message.getId()!.getString().toLowerCase();
  const [type, contentType] = ['type', 'content-type'].map((key) => message.getMetadataMap().get(key));
  if (!UUID.test(id) || !type || !contentType)
    throw rpcError(status.UNKNOWN, 'Exception was thrown by handler.');
  return { id, type, contentType, data: message.getData_asU8() };
}

export function answerAppend(storage: Storage, [header, ...requests]: AppendReq[]) {
  const options = header.getOptions()!;
  const stream = nameIn(options);
  const proposals = requests.map(proposalIn);
  if (proposals.reduce((sum, { data, type }) => sum + data.length + 2 * type.length, 0) > MAX_APPEND_SIZE) {
    throw rpcError(status.INVALID_ARGUMENT, `Maximum Append Size of ${MAX_APPEND_SIZE} Exceeded.`, {
      exception: 'maximum-append-size-exceeded',
      'maximum-append-size': String(MAX_APPEND_SIZE),
    });
  }
  refuseTombstoned(storage, stream);

  const expected = options.hasAny()
    ? 'any'
    : options.hasNoStream()
      ? NO_STREAM
      : BigInt(options.getRevision());
  const last = storage.append(stream, expected, proposals);
  if (last) {
    const at = String(last.position);
    const position = new AppendResp.Position().setCommitPosition(at).setPreparePosition(at);
    return new AppendResp().setSuccess(
      new AppendResp.Success().setCurrentRevision(String(last.revision)).setPosition(position),
    );
  }
  const conflict = new AppendResp.WrongExpectedVersion();
  const current = storage.lastRevision(stream);
  if (current === NO_STREAM) conflict.setCurrentNoStream(new shared.Empty());
  else conflict.setCurrentRevision(String(current));
  return new AppendResp().setWrongExpectedVersion(conflict);
}

function eventResponse({ id, stream, revision, position, type, contentType, data }: Recorded) {
  const at = String(position);
  const event = new ReadResp.ReadEvent.RecordedEvent()
    .setId(new shared.UUID().setString(id))
    .setStreamIdentifier(identifier(stream))
    .setStreamRevision(String(revision))
    .setCommitPosition(at)
    .setPreparePosition(at)
    .setData(data);
  event.getMetadataMap().set('type', type).set('content-type', contentType).set('created', '0');
  return new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(event).setCommitPosition(at));
}

function countIn(options: ReadReq.Options) {
  const count = Number(options.getCount());
  if (count > 0) return count;
  throw rpcError(status.UNKNOWN, 'Exception was thrown by handler.');
}

function* readStream(storage: Storage, options: ReadReq.Options) {
  const from = options.getStream()!;
  const stream = nameIn(from);
  const count = countIn(options);
  refuseTombstoned(storage, stream);
  const events = storage.visibleEvents(stream);
  if (!events) {
    yield new ReadResp().setStreamNotFound(
      new ReadResp.StreamNotFound().setStreamIdentifier(identifier(stream)),
    );
    return;
  }

  const last = storage.lastRevision(stream);
  const index = (from.hasEnd() ? Infinity : Number(from.getRevision())) - Number(events[0]?.revision ?? 0);
  const start = Math.max(index, 0);
  const end = Math.min(Math.max(index + 1, 0), events.length);
  const chosen =
    options.getReadDirection() === BACKWARDS
      ? events.slice(Math.max(end - count, 0), end).reverse()
      : events.slice(start, start + count);
  for (const event of chosen) yield eventResponse(event);
  if (options.getControlOption()?.getCompatibility())
    yield new ReadResp().setLastStreamPosition(String(last));
}

function positionIn(storage: Storage, options: ReadReq.Options) {
  const from = options.getAll()!;
  const position = from.hasEnd() ? storage.endPosition : BigInt(from.getPosition()?.getCommitPosition() ?? 0);
  if (storage.isInsideRecord(position)) throw rpcError(status.UNKNOWN, 'Unexpected ReadAllResult: Error');
  return position;
}

function* readAll(storage: Storage, options: ReadReq.Options) {
  const index = storage.indexAt(positionIn(storage, options));
  const count = countIn(options);
  const chosen =
    options.getReadDirection() === BACKWARDS
      ? storage.all.slice(Math.max(index - count, 0), index).reverse()
      : storage.all.slice(index, index + count);
  for (const event of chosen) yield eventResponse(event);
}

/** Never ends. It gives `undefined` whenever it has nothing to send until the next write. */
function* subscribeToAll(storage: Storage, options: ReadReq.Options) {
  const after = positionIn(storage, options);
  const filter = options.getFilter();
  const names = new RegExp(filter?.getStreamIdentifier()?.getRegex() ?? '');
  const interval = SEARCH_WINDOW * (filter?.getCheckpointintervalmultiplier() ?? Infinity);
  if (interval === 0) throw rpcError(status.UNKNOWN, 'Exception was thrown by handler.');
  yield new ReadResp().setConfirmation(new ReadResp.SubscriptionConfirmation().setSubscriptionId('s'));

  let isLive = false;
  for (let index = storage.indexAt(after), scanned = 0; ;) {
    const event = storage.all[index];
    if (!event) {
      yield isLive ? undefined : new ReadResp().setCaughtUp(new ReadResp.CaughtUp());
      isLive = true;
      continue;
    }
    index++;
    if (event.position <= after) continue;
    if (names.test(event.stream)) yield eventResponse(event);
    if (++scanned % interval === 0) {
      const at = String(event.position);
      yield new ReadResp().setCheckpoint(
        new ReadResp.Checkpoint().setCommitPosition(at).setPreparePosition(at),
      );
    }
  }
}

export function answerRead(storage: Storage, options: ReadReq.Options) {
  if (!options.hasUuidOption() || !(options.hasFilter() || options.hasNoFilter()))
    throw rpcError(status.INVALID_ARGUMENT, 'A required option is missing.');
  if (options.hasSubscription()) return subscribeToAll(storage, options);
  return options.hasAll() ? readAll(storage, options) : readStream(storage, options);
}
