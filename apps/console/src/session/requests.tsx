import { useMutation } from '@tanstack/react-query';
import type { Answer, PendingRequest, PermissionRequest, QuestionRequest } from '@turnlog/sdk';
import { type MouseEventHandler, type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { client } from '../client.js';
import { onSingleClick, useIsSettled } from '../parts/clicks.js';
import { Field, Form } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { useMay } from '../shell/identity.js';
import { indented, memberText, Revealed } from './exact-json.js';
import { refreshSession, useRequestLines } from './queries.js';

interface CardProps<Request> {
  request: Request;
  isSettled: boolean;
  /** Missing for someone who may not answer. */
  answer?(body: Answer): Promise<unknown>;
}

const NOT_YOURS = <p className="muted small">It waits for someone who may answer requests.</p>;

function Expiry({ time }: { time: string }): ReactNode {
  const date = new Date(time);
  const [today] = useState(() => new Date().toDateString());
  const dateStyle = date.toDateString() === today ? undefined : 'medium';
  return (
    <span className="muted small">
      Open until{' '}
      <time dateTime={time}>{date.toLocaleString(undefined, { dateStyle, timeStyle: 'short' })}</time>
    </span>
  );
}

function Approval({
  request,
  line,
  isSettled,
  answer,
}: CardProps<PermissionRequest> & { line: string }): ReactNode {
  const [reason, setReason] = useState('');
  const input = useMemo(() => <Revealed text={indented(memberText(line, 'input')!)} />, [line]);
  const sending = useMutation({
    mutationFn: (action: 'allow' | 'deny') =>
      answer!({ request_id: request.request_id, kind: 'permission', action, reason: reason || undefined }),
  });
  const decide = (action: 'allow' | 'deny'): MouseEventHandler =>
    onSingleClick(sending.isPending, () => sending.mutate(action));

  return (
    <section className="card request stack" tabIndex={-1} aria-label="Approval">
      <div className="row apart">
        <h2>
          Allow{' '}
          <code>
            <Revealed text={request.tool} />
          </code>
          ?
        </h2>
        <Expiry time={request.expires_at} />
      </div>
      <pre>{input}</pre>
      <Failure error={sending.error} />
      {answer ? (
        <div className="row decision">
          <button className="primary" disabled={!isSettled} onClick={decide('allow')}>
            Allow
          </button>
          <button className="danger" disabled={!isSettled} onClick={decide('deny')}>
            Deny
          </button>
          <input
            aria-label="Reason"
            placeholder="Reason"
            value={reason}
            onChange={({ target }) => setReason(target.value)}
          />
        </div>
      ) : (
        NOT_YOURS
      )}
    </section>
  );
}

function Questions({ request, isSettled, answer }: CardProps<QuestionRequest>): ReactNode {
  const { request_id, questions } = request;
  const fields = questions.map(({ prompt, options, multi_select }, index) => (
    <fieldset key={index} disabled={!answer}>
      <legend className="plain">
        <Revealed text={prompt} />
      </legend>
      {options.map(({ option_id, label }, position) => (
        <label key={option_id} className="option">
          <input type={multi_select ? 'checkbox' : 'radio'} name={`options ${index}`} value={position} />
          <bdi>
            <Revealed text={label} />
          </bdi>
        </label>
      ))}
      <Field label={options.length > 0 ? 'In your own words' : 'Your answer'}>
        <input name={`text ${index}`} autoComplete="off" />
      </Field>
    </fieldset>
  ));

  return (
    <section className="card request stack" tabIndex={-1} aria-label="Question">
      <div className="row apart">
        <h2>The agent asks</h2>
        <Expiry time={request.expires_at} />
      </div>
      {answer ? (
        <Form
          submit="Answer"
          isDisabled={!isSettled}
          action={async (values, all) => {
            const answers = questions.map(({ question_id, options }, index) => ({
              question_id,
              selected_option_ids: all.getAll(`options ${index}`).map((at) => options[Number(at)]!.option_id),
              free_text: values[`text ${index}`]?.trim() || undefined,
            }));
            if (answers.some((each) => each.selected_option_ids.length === 0 && !each.free_text))
              throw new Error('Each question needs a choice, or an answer in words.');
            await answer({ request_id, kind: 'question', answers });
          }}
        >
          {fields}
        </Form>
      ) : (
        <>
          {fields}
          {NOT_YOURS}
        </>
      )}
    </section>
  );
}

interface RequestsProps {
  sessionId: string;
  /** An answered card has gone, and the focus with it. */
  onFocusLost(): void;
}

export function Requests({ sessionId, onFocusLost }: RequestsProps): ReactNode {
  const { data: lines, error, refetch } = useRequestLines(sessionId);
  const shown = lines?.join() ?? '';
  const isSettled = useIsSettled(shown);
  const answeredAmong = useRef<string>(undefined);
  useEffect(() => {
    if (answeredAmong.current === undefined || answeredAmong.current === shown) return;
    answeredAmong.current = undefined;
    if (document.activeElement === document.body) onFocusLost();
  }, [shown, onFocusLost]);

  async function send(body: Answer): Promise<void> {
    answeredAmong.current = shown;
    await client.sessions.requests.answer(sessionId, body);
    await refreshSession(sessionId, 'requests');
  }

  const answer = useMay('sessions:approve') ? send : undefined;
  if (!lines) return <Failure error={error} retry={refetch} />;
  return lines.map((line) => {
    const request = JSON.parse(line) as PendingRequest;
    return request.kind === 'permission' ? (
      <Approval
        key={request.request_id}
        request={request}
        line={line}
        isSettled={isSettled}
        answer={answer}
      />
    ) : (
      <Questions key={request.request_id} request={request} isSettled={isSettled} answer={answer} />
    );
  });
}
