import { useMutation } from '@tanstack/react-query';
import type { AdmissionState, Session } from '@turnlog/sdk';
import { type KeyboardEvent, type ReactNode, type Ref, useId, useSyncExternalStore } from 'react';
import { Failure } from '../parts/states.js';
import { useIdentity, useMay } from '../shell/identity.js';
import { useSessionContext } from './context.js';
import { draftOf } from './draft.js';

/** Safari ends a composition before the Enter that confirms it, and marks that key with this code alone. */
const IME_KEY_CODE = 229;

const REFUSALS: Record<AdmissionState, string | undefined> = {
  active: undefined,
  pausing: 'The session is pausing. Resume it to send a message.',
  paused: 'The session is paused. Resume it to send a message.',
  resuming: 'You can send once a worker has restored the session.',
  stopping: 'The session is stopping, and takes no message.',
  stopped: 'The session is stopped. Resume it to send a message.',
  recovery_required: 'The session takes no message until its recovery is decided.',
  closing: 'The session is closing. Start a new one to go on.',
  closed: 'The session is closed. Start a new one to go on.',
};

function obstacleIn({ admission_state: state, attention }: Session): string | undefined {
  if (state !== 'active') return REFUSALS[state];
  if (attention?.code === 'PROFILE_BLOCKED') return 'No message can be sent while the profile is blocked.';
  return attention?.reason === 'over_limit' ? 'The transcript is full. Start a new session.' : undefined;
}

function hintFor({ status, attention }: Session): string {
  if (status === 'running') return 'The agent is working. A new message waits for its turn.';
  if (status === 'queued' && !attention) return 'Waiting for a worker that serves this profile.';
  return 'Enter sends. Shift+Enter starts a new line.';
}

export function MessageBox({ onSent, ref }: { onSent(): void; ref: Ref<HTMLTextAreaElement> }): ReactNode {
  const { session } = useSessionContext();
  const draft = draftOf(useIdentity().id, session.id);
  const text = useSyncExternalStore(draft.subscribe, draft.getText);
  const hintId = useId();
  const obstacle = useMay('sessions:write')
    ? obstacleIn(session)
    : 'You may read this session, but not write to it.';

  const sending = useMutation({
    mutationFn: () => draft.send(),
    onSuccess: onSent,
  });
  const canSend = !obstacle && text.trim() !== '';

  function send(event: { preventDefault(): void }): void {
    event.preventDefault();
    if (canSend && !sending.isPending) sending.mutate();
  }

  function sendOnEnter(event: KeyboardEvent): void {
    const isComposing = event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE;
    if (event.key === 'Enter' && !event.shiftKey && !isComposing) send(event);
  }

  return (
    <form className="message-box" onSubmit={send}>
      <Failure error={sending.error} />
      <textarea
        ref={ref}
        aria-label="Message"
        aria-describedby={hintId}
        placeholder="Message the agent"
        rows={1}
        dir="auto"
        value={text}
        disabled={session.admission_state === 'closed'}
        onChange={({ target }) => draft.write(target.value)}
        onKeyDown={sendOnEnter}
      />
      <button className="primary" disabled={!canSend} aria-busy={sending.isPending}>
        Send
      </button>
      <p id={hintId} className="muted small">
        {obstacle ?? hintFor(session)}
      </p>
    </form>
  );
}
