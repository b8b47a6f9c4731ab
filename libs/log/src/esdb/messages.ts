/** The protocol's messages, built from the client package's definitions. */
import shared from '@eventstore/db-client/generated/shared_pb.js';
import streams, {
  type AppendReq,
  type ReadReq,
  type ReadResp,
} from '@eventstore/db-client/generated/streams_pb.js';
import { type Position, START } from '../event-log.js';

const { Options } = streams.ReadReq;

/** Before the first event, in a stream or in `$all`, or after the last. */
export type Edge = 'start' | 'end';
export type Direction = 'forwards' | 'backwards';

/** A place in `$all`. The two are equal for every event that was not written in an explicit transaction. */
export interface Place {
  readonly commit: bigint;
  readonly prepare: bigint;
}

export interface NewEvent {
  readonly uuid: string;
  readonly type: string;
  readonly json: Uint8Array;
}

export interface RecordedEvent {
  readonly streamName: string;
  readonly revision: number;
  readonly place: Place;
  readonly data: Buffer;
}

export const placeOf = (position: Position): Place | Edge =>
  position === START ? 'start' : { commit: position, prepare: position };

const identifier = (name: string): shared.StreamIdentifier =>
  new shared.StreamIdentifier().setStreamName(Buffer.from(name));

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

function readRequest(options: ReadReq.Options, direction: Direction): ReadReq {
  const { FORWARDS, BACKWARDS } = Options.ReadDirection;
  options
    .setReadDirection(direction === 'forwards' ? FORWARDS : BACKWARDS)
    .setUuidOption(new Options.UUIDOption().setString(new shared.Empty()))
    // With this, a read of a stream also tells the stream's last revision.
    .setControlOption(new Options.ControlOption().setCompatibility(1));
  return new streams.ReadReq().setOptions(options);
}

function inAll(from: Place | Edge): ReadReq.Options {
  const all = new Options.AllOptions();
  if (from === 'start') all.setStart(new shared.Empty());
  else if (from === 'end') all.setEnd(new shared.Empty());
  else {
    all.setPosition(
      new Options.Position().setCommitPosition(String(from.commit)).setPreparePosition(String(from.prepare)),
    );
  }
  return new Options().setAll(all);
}

/** Includes the revision that it starts from. */
export function readStream(name: string, from: number | 'end', direction: Direction, count: number): ReadReq {
  const stream = new Options.StreamOptions().setStreamIdentifier(identifier(name));
  if (from === 'end') stream.setEnd(new shared.Empty());
  else stream.setRevision(String(from));
  const options = new Options().setStream(stream).setCount(String(count)).setNoFilter(new shared.Empty());
  return readRequest(options, direction);
}

/** Forwards, it includes the place that it starts from. */
export function readAll(from: Place | Edge, direction: Direction, count: number): ReadReq {
  return readRequest(inAll(from).setCount(String(count)).setNoFilter(new shared.Empty()), direction);
}

export function subscribeToAll(after: Place | Edge, streamNames: RegExp): ReadReq {
  const filter = new Options.FilterOptions()
    .setStreamIdentifier(new Options.FilterOptions.Expression().setRegex(streamNames.source))
    .setCount(new shared.Empty())
    .setCheckpointintervalmultiplier(1);
  const options = inAll(after).setSubscription(new Options.SubscriptionOptions()).setFilter(filter);
  return readRequest(options, 'forwards');
}

/** The messages of one append, which holds only if the first event becomes `firstRevision`. */
export function append(name: string, firstRevision: number, events: readonly NewEvent[]): AppendReq[] {
  const options = new streams.AppendReq.Options().setStreamIdentifier(identifier(name));
  if (firstRevision === 0) options.setNoStream(new shared.Empty());
  else options.setRevision(String(firstRevision - 1));

  const proposals = events.map(({ uuid, type, json }) => {
    const message = new streams.AppendReq.ProposedMessage()
      .setId(new shared.UUID().setString(uuid))
      .setData(json);
    message.getMetadataMap().set('type', type).set('content-type', 'application/json');
    return new streams.AppendReq().setProposedMessage(message);
  });
  return [new streams.AppendReq().setOptions(options), ...proposals];
}

function placeIn(message: ReadResp.Checkpoint | ReadResp.ReadEvent.RecordedEvent): Place {
  return { commit: BigInt(message.getCommitPosition()), prepare: BigInt(message.getPreparePosition()) };
}

export function eventIn(response: ReadResp): RecordedEvent | undefined {
  const event = response.getEvent()?.getEvent();
  return (
    event && {
      streamName: asBuffer(event.getStreamIdentifier()!.getStreamName_asU8()).toString(),
      revision: Number(event.getStreamRevision()),
      place: placeIn(event),
      data: asBuffer(event.getData_asU8()),
    }
  );
}

export function checkpointIn(response: ReadResp): Place | undefined {
  const checkpoint = response.getCheckpoint();
  return checkpoint && placeIn(checkpoint);
}
