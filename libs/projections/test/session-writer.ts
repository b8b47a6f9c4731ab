import { decide, evolve } from '@turnlog/domain';
import { chunkOf, sessionStream, StoredEvent } from '@turnlog/log';
import { create, FAKE_PRICE } from '../../domain/test/commands.js';

/** Writes one session's stream straight into the log. */
export function sessionWriter(log, id, notice) {
  let session = null;
  let hash = '';
  const append = async (drafts, { v = 1, idempotency = undefined } = {}) => {
    let seq = session?.lastSeq ?? 0;
    const events = drafts.map(({ type, payloadJson, turnId = null }) => {
      const head = {
        id: 'e',
        sessionId: id,
        seq: ++seq,
        type,
        v,
        actor: {},
        by: 'me',
        turnId,
        createdAt: new Date().toISOString(),
        idempotency,
      };
      const event = StoredEvent.seal(head, payloadJson, hash);
      hash = event.hash;
      return event;
    });
    session = v === 1 ? events.reduce(evolve, session) : { ...session, lastSeq: seq };
    notice(await log.append(chunkOf(sessionStream(id), events)));
  };
  const send = (command) => append(decide(session, command, Date.now()));
  const lease = { epoch: 1, holder: 'me' };
  const usage = { model: 'fake', input_tokens: 1, output_tokens: 1, cached_tokens: 1 };
  return {
    append,
    send,
    create: (message = 'hello') => send(create({ message })),
    async runFirstTurn() {
      await send({ type: 'claim', workerId: 'w' });
      await send({ type: 'startTurn', lease, turnId: '1' });
      await send({
        type: 'appendOutput',
        lease,
        turnId: '1',
        batch: 1,
        events: [{ type: 'assistant', payloadJson: '{}' }],
      });
      await send({
        type: 'endTurn',
        lease,
        turnId: '1',
        status: 'completed',
        reason: null,
        usage,
        price: FAKE_PRICE,
      });
    },
  };
}
