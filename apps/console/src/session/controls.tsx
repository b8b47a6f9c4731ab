import { useMutation, useQuery } from '@tanstack/react-query';
import type { Accepted, AdmissionState, Session } from '@turnlog/sdk';
import { type ReactNode, useState } from 'react';
import { client } from '../client.js';
import { onSingleClick } from '../parts/clicks.js';
import { Field, FormButton } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { refreshSession } from './queries.js';

type Control = 'interrupt' | 'pause' | 'resume' | 'terminate' | 'close';

const RECEIPT_POLL_MS = 1000;

const ALLOWED: Record<AdmissionState, Control[]> = {
  active: ['interrupt', 'pause', 'terminate', 'close'],
  pausing: ['interrupt', 'resume', 'terminate'],
  paused: ['resume', 'terminate', 'close'],
  resuming: ['terminate'],
  stopping: [],
  stopped: ['resume', 'close'],
  recovery_required: [],
  closing: ['interrupt', 'terminate'],
  closed: [],
};

/** Why the last control failed after it was accepted, if it did. */
function useReceiptFailure(receiptId: string | undefined): string | undefined {
  const { data } = useQuery({
    queryKey: ['receipt', receiptId],
    queryFn: ({ signal }) => client.receipts.get(receiptId!, { signal }),
    enabled: receiptId !== undefined,
    refetchInterval: ({ state }) =>
      state.data && state.data.status !== 'accepted' ? false : RECEIPT_POLL_MS,
  });
  return data?.error ? `The ${data.operation} did not take effect. ${data.error.message}` : undefined;
}

export function Controls({ session }: { session: Session }): ReactNode {
  const { id, revision, admission_state: state, current_turn_id: turnId, status } = session;
  const [receiptId, setReceiptId] = useState<string>();
  const receiptFailure = useReceiptFailure(receiptId);

  async function send(control: Control, reason?: string): Promise<void> {
    setReceiptId(undefined);
    const accepted: Promise<Accepted> =
      control === 'interrupt'
        ? client.sessions.interrupt(id, { target_turn_id: turnId! })
        : client.sessions[control](id, { expected_revision: revision, reason });
    setReceiptId((await accepted.finally(() => refreshSession(id, 'state'))).receipt_id);
  }

  const sending = useMutation({ mutationFn: (control: Control) => send(control) });
  const isTurnRunning = status === 'running' || status === 'needs_input';

  const button = (control: Control, label: string): ReactNode =>
    ALLOWED[state].includes(control) && (
      <button
        aria-busy={sending.isPending}
        onClick={onSingleClick(sending.isPending, () => sending.mutate(control))}
      >
        {label}
      </button>
    );
  const confirmed = (control: Control, label: string, warning: string): ReactNode =>
    ALLOWED[state].includes(control) && (
      <FormButton
        label={label}
        title={`${label} this session?`}
        className="danger"
        isBound
        submit={`${label} the session`}
        action={({ reason }) => (sending.reset(), send(control, reason))}
      >
        {isTurnRunning && <p>Turn {turnId} is running.</p>}
        <p>{warning}</p>
        <Field label="Reason" hint="Optional. It is kept in the log.">
          <input name="reason" />
        </Field>
      </FormButton>
    );

  return (
    <>
      <div className="row controls" role="group" aria-label="Controls">
        {isTurnRunning && button('interrupt', 'Interrupt')}
        {button('pause', 'Pause')}
        {button('resume', 'Resume')}
        {confirmed(
          'terminate',
          'Terminate',
          state === 'closing'
            ? 'The run is killed, and the session is closed abnormally. This cannot be undone.'
            : 'Queued messages are cancelled and the run is killed. If a turn is running, an admin must then decide what became of it.',
        )}
        {confirmed(
          'close',
          'Close',
          'Queued messages are cancelled, and a running turn may finish. A closed session can be read, but never reopened.',
        )}
      </div>
      <Failure error={sending.error ?? receiptFailure} />
    </>
  );
}
