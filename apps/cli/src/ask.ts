/** What a waiting command does with the requests that hold it up. */
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PendingRequest, Question, QuestionAnswer, Reply, RequestHandler } from '@turnlog/sdk';
import type { ClientFlags } from './client-command.js';
import { requestNotice } from './describe-request.js';
import { safeLine } from './escape.js';
import { tell } from './output.js';

const TYPE_AHEAD_MS = 300;

/** Shows each request with the commands that answer it, and on a terminal also asks. */
export function showAndAsk(sessionId: string, flags: ClientFlags): RequestHandler {
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  let earlier: Promise<unknown> = Promise.resolve();
  return (request, { line, signal }) => {
    // One at a time, so that what is typed answers the request just above it.
    const reply = earlier.then(() => {
      signal.throwIfAborted();
      ['', ...requestNotice(sessionId, line, flags)].forEach(tell);
      return canAsk ? ask(request, signal) : undefined;
    });
    earlier = reply.catch(() => {});
    return reply;
  };
}

async function ask(request: PendingRequest, signal: AbortSignal): Promise<Reply> {
  if (request.kind === 'permission') {
    const typed = await prompt('Allow? [y/n]', /^(?:y|yes|n|no)$/i, signal);
    return { action: /^y/i.test(typed) ? 'allow' : 'deny' };
  }
  const answers: QuestionAnswer[] = [];
  for (const question of request.questions) {
    const typed = await prompt(`[${question.question_id}] An option's id, or your own words:`, /\S/, signal);
    answers.push(answerTyped(question, typed));
  }
  return { answers };
}

function answerTyped({ question_id, options, multi_select }: Question, typed: string): QuestionAnswer {
  const ids = multi_select ? [...new Set(typed.split(/\s+/))] : [typed];
  return ids.every((id) => options.some(({ option_id }) => option_id === id))
    ? { question_id, selected_option_ids: ids }
    : { question_id, selected_option_ids: [], free_text: typed };
}

async function prompt(text: string, valid: RegExp, signal: AbortSignal): Promise<string> {
  // The terminal does the line editing, so Ctrl-C ends the command as it does at any other time.
  const lines = createInterface({ input: process.stdin, terminal: false });
  try {
    // Lines that come before the prompt are dropped: they were not typed for this request.
    await sleep(TYPE_AHEAD_MS, undefined, { signal });
    for (;;) {
      process.stderr.write(`${safeLine(text)} `);
      const [typed] = (await once(lines, 'line', { signal })) as [string];
      if (valid.test(typed.trim())) return typed.trim();
    }
  } finally {
    lines.close();
    if (signal.aborted) tell('(no longer waiting for an answer)');
  }
}
