import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useSyncExternalStore } from 'react';
import { client } from '../client.js';
import { onSingleClick } from '../parts/clicks.js';
import { Badge } from '../parts/labels.js';
import { Failure } from '../parts/states.js';
import { useMay } from '../shell/identity.js';
import { useSessionContext } from './context.js';

const PREVIEW_LENGTH = 1000;

function QueuedMessage({
  sessionId,
  turnId,
  message,
}: Record<'sessionId' | 'turnId' | 'message', string>): ReactNode {
  const cancel = useMutation({ mutationFn: () => client.sessions.turns.cancel(sessionId, turnId) });
  const preview = message.slice(0, PREVIEW_LENGTH);
  return (
    <li>
      <Badge tone="info">Queued</Badge>
      <bdi title={preview}>{preview}</bdi>
      {useMay('sessions:control') && (
        <button
          className="link"
          aria-label={`Cancel turn ${turnId}`}
          onClick={onSingleClick(cancel.isPending, () => cancel.mutate())}
        >
          Cancel
        </button>
      )}
      <Failure error={cancel.error} />
    </li>
  );
}

/** The messages that wait for their turn. Each joins the transcript when it starts. */
export function Queue(): ReactNode {
  const { session, transcript } = useSessionContext();
  useSyncExternalStore(transcript.subscribe, transcript.getVersion);
  if (transcript.queue.size === 0) return null;
  return (
    <ul className="queue" aria-label="Queued messages">
      {[...transcript.queue]
        .sort(([a], [b]) => Number(a) - Number(b))
        .map(([turnId, message]) => (
          <QueuedMessage key={turnId} sessionId={session.id} turnId={turnId} message={message} />
        ))}
    </ul>
  );
}
