/** A request in words. An agent chose most of them, so each keeps to its line and none reaches a command. */
import type { PendingRequest, Question } from '@turnlog/sdk';
import type { ClientFlags } from './client-command.js';
import { exactJson, safeLine } from './escape.js';
import { hint } from './hint.js';

const BEFORE_INPUT = ',"input":';

/** `json` is the request as stored. A permission's input is its last member, and is shown from there, never parsed. */
export function describeRequest(request: PendingRequest, json: string): string[] {
  if (request.kind === 'question') return request.questions.flatMap(describeQuestion);
  const input = json.slice(json.indexOf(BEFORE_INPUT) + BEFORE_INPUT.length, -1);
  // Quotes keep an odd name from passing for a name and an input.
  const tool = /^[\w.:/-]+$/.test(request.tool) ? request.tool : JSON.stringify(request.tool);
  return [exactJson(`${tool} ${input}`)];
}

function describeQuestion({ question_id, prompt, options, multi_select }: Question): string[] {
  return [
    `[${question_id}] ${prompt}${multi_select ? ' (one or more)' : ''}`,
    ...options.map(({ option_id, label }) => `  ${option_id}: ${label}`),
  ].map(safeLine);
}

/** The request, and the commands that answer it. */
export function requestNotice(sessionId: string, json: string, flags: ClientFlags): string[] {
  const request = JSON.parse(json) as PendingRequest;
  const { request_id, turn_id, kind, expires_at } = request;
  const command = (name: string, rest = ''): string =>
    hint(`${name} ${sessionId} ${request_id}${rest}`, flags);
  const commands =
    request.kind === 'permission'
      ? [`Allow: ${command('allow')}`, `Deny:  ${command('deny')}`]
      : [`Answer: ${command('answer', answerForm(request.questions))}`];
  return [
    `Request ${request_id}: a ${kind} for turn ${turn_id}, open until ${expires_at}`,
    ...describeRequest(request, json).map((line) => `    ${line}`),
    ...commands,
  ];
}

function answerForm(questions: Question[]): string {
  const prefix = questions.length > 1 ? 'QUESTION=' : '';
  return questions
    .map(({ options }) => (options.length > 0 ? ` ${prefix}OPTION` : ` --text ${prefix}TEXT`))
    .join('');
}
