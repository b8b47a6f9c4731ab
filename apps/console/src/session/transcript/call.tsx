import type { Question, Resolution } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { splitLine } from '../../parts/events.js';
import { Badge, type Tone } from '../../parts/labels.js';
import { indented, memberText, Revealed } from '../exact-json.js';
import { BlobLink, Clipped, Fold, GIST_LENGTH, Who } from './pieces.js';
import type { CallRow, Entry } from './rows.js';

const UNANSWERED = {
  auto_allowed: 'Allowed by the profile',
  expired: 'Denied: nobody answered in time',
  turn_ended: 'Denied: the turn ended first',
  kind_cannot_execute: 'Denied: this session only converses',
};
const ACTIONS = { allow: 'Allowed', deny: 'Denied', answer: 'Answered' };

function stateOf({ use, request, resolution, result }: CallRow): [string, Tone?] {
  const action = resolution?.payload.action as Resolution['action'] | undefined;
  if (action === 'deny') return ['Denied', 'bad'];
  if (result) return result.payload.is_error ? ['Error', 'bad'] : ['Done'];
  if (request && !action) return ['Waiting', 'warn'];
  if (!use) return [ACTIONS[action!]];
  // The engine ends only the calls of a turn that have an id.
  return use.turnId !== null && typeof use.payload.id === 'string' ? ['Running', 'good'] : ['No result'];
}

function nameOf({ use, request, result }: CallRow): string {
  if (use) return use.payload.name as string;
  if (request) return (request.payload.tool as string | undefined) ?? 'Question';
  return result ? 'Tool result' : 'Request';
}

/** The first text in the input, which is most often the command or the path. */
function gistOf({ use, request }: CallRow, questions: Question[]): string {
  const input: unknown = (use ?? request)?.payload.input;
  const values = typeof input === 'object' && input ? Object.values(input) : [input];
  return questions[0]?.prompt ?? values.find((value) => typeof value === 'string') ?? '';
}

const inputText = (entry?: Entry): string | undefined =>
  entry && memberText(splitLine(entry.line).payload, 'input');

function Input({ label, json }: { label: string; json?: string }): ReactNode {
  if (json === undefined) return null;
  return (
    <div>
      <p className="muted small">{label}</p>
      <pre tabIndex={0}>
        <Revealed text={indented(json)} />
      </pre>
    </div>
  );
}

function Verdict({ entry, questions }: { entry: Entry; questions: Question[] }): ReactNode {
  const { action, cause, reason, answers } = entry.payload as unknown as Resolution;
  if (cause !== 'answered') return <p className="verdict">{UNANSWERED[cause]}</p>;
  const chosen = answers?.map(({ question_id, selected_option_ids: ids, free_text }) => {
    const options = questions.find((each) => each.question_id === question_id)?.options;
    const labels = ids.map((id) => options?.find(({ option_id }) => option_id === id)?.label ?? id);
    return [...labels, ...(free_text ? [free_text] : [])].join(', ');
  });
  const words = chosen?.join('; ') ?? reason;
  return (
    <p className="verdict">
      {ACTIONS[action]} by <Who by={entry.by} />
      {words && (
        <>
          :{' '}
          <bdi>
            <Clipped text={words} />
          </bdi>
        </>
      )}
    </p>
  );
}

export function Call({ row }: { row: CallRow }): ReactNode {
  const { use, request, resolution, result } = row;
  const questions = (request?.payload.questions ?? []) as Question[];
  const [state, tone] = stateOf(row);

  const summary = (
    <>
      <bdi className="name">{nameOf(row).slice(0, GIST_LENGTH)}</bdi>
      <code className="gist">
        <Revealed text={gistOf(row, questions).slice(0, GIST_LENGTH)} />
      </code>
      <Badge tone={tone}>{state}</Badge>
    </>
  );

  function body(): ReactNode {
    const [given, asked] = [inputText(use), inputText(request)];
    return (
      <>
        <Input label="Input" json={given} />
        {use && <BlobLink entry={use} holder={use.payload.input} label="input" />}
        {asked !== given && <Input label="Permission was asked for" json={asked} />}
        {questions.map(({ question_id, prompt }) => (
          <p key={question_id} className="plain">
            {prompt}
          </p>
        ))}
        {result && (
          <div>
            <p className="muted small">Result</p>
            <pre tabIndex={0}>
              <Clipped text={(result.payload.text as string) || '(empty)'} />
            </pre>
            <BlobLink entry={result} holder={result.payload} label="result" />
          </div>
        )}
      </>
    );
  }

  return (
    <>
      <Fold id={row.key} summary={summary}>
        {body}
      </Fold>
      {resolution && <Verdict entry={resolution} questions={questions} />}
    </>
  );
}
