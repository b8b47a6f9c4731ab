import { type Activity, type Deed, type Identity, readActivity } from '@turnlog/audit';
import { type EnginePayloads, runView, usageView } from '@turnlog/domain';
import type { PendingRequest, SessionEvent } from '@turnlog/sdk';
import { describeEvent, type Entry, speechOf } from '../describe-event.js';
import { describeRequest } from '../describe-request.js';
import { exactJson, safeLine, safeText } from '../escape.js';
import { print, printJsonLines } from '../output.js';
import { printTable } from '../table.js';
import { SESSION_USAGE } from '../usage.js';
import { fileCommand, sessionId } from './file-command.js';

const INDENT = ' '.repeat(8);

export const reportCommand = fileCommand('report')
  .description('tell from an export who did what in a session')
  .requiredOption('--session <id>', 'the session', sessionId)
  .option('--json', 'print the report as one JSON object')
  .action(async (file: string, { session, json }: { session: string; json?: boolean }) => {
    const activity = await readActivity(file, session);
    await (json ? printJsonLines([reportJson(activity)]) : printReport(activity));
  });

/** Payloads are spliced in as text, so that their numbers stay as they were written. */
function withMember(objectJson: string, name: string, valueJson: string): string {
  return `${objectJson.slice(0, -1)},"${name}":${valueJson}}`;
}

const lineOf = ({ head, payloadJson }: Deed): string =>
  withMember(JSON.stringify(head), 'payload', payloadJson);

function deedJson(deed: Deed): string {
  return deed.requestJson ? withMember(lineOf(deed), 'request', deed.requestJson) : lineOf(deed);
}

function reportJson({ session, deeds, identities, otherContent }: Activity): string {
  const summary = {
    session: runView(session),
    usage: usageView(session),
    callers: Object.fromEntries(identities),
    other_content: Object.fromEntries(otherContent),
  };
  return withMember(JSON.stringify(summary), 'events', `[${deeds.map(deedJson).join(',')}]`);
}

/** People choose names, so a name is quoted and never stands without its id. */
function describeCaller(by: string, { user, key }: Identity): string {
  const names = [
    ...(user ? [`${JSON.stringify(user.name)} <${user.email}>`] : []),
    ...(key ? [`${user ? 'with key' : 'service key'} ${JSON.stringify(key.name)}`] : []),
  ];
  return safeLine(exactJson(names.length > 0 ? `${names.join(' ')} (${by})` : by));
}

function describeUsage(usage: EnginePayloads['usage.reported']): string {
  const { cost_usd, model, input_tokens, output_tokens, cached_tokens } = usage;
  const cost = cost_usd === null ? 'no price' : `$${cost_usd}`;
  return `${cost} for ${input_tokens} input, ${output_tokens} output and ${cached_tokens} cached tokens of ${model}`;
}

function describeDeed(deed: Deed): Entry {
  const { payloadJson, requestJson } = deed;
  const line = lineOf(deed);
  const event = JSON.parse(line) as SessionEvent;
  const said = speechOf(event);
  if (said !== undefined) return { label: event.actor.kind, text: said };
  if (event.type === 'usage.reported') return { label: 'cost', text: describeUsage(event.payload as never) };

  const { label, text } = describeEvent(event, line) ?? { label: event.type, text: payloadJson };
  const request = requestJson ? describeRequest(JSON.parse(requestJson) as PendingRequest, requestJson) : [];
  return { label, text: [text, ...request].join('\n') };
}

async function printReport({ session, deeds, identities, otherContent }: Activity): Promise<void> {
  const { id, title, project_id, status, admission_state } = runView(session);
  const heading = `Session ${id}${title === null ? '' : ` ${JSON.stringify(title)}`} in project ${project_id}`;
  await print(`${safeLine(`${heading}: ${status} (${admission_state}) after seq ${session.lastSeq}`)}\n\n`);

  for (const deed of deeds) {
    const { seq, createdAt, by } = deed.head;
    const { label, text } = describeDeed(deed);
    // What people and agents wrote is indented, so that none of it can pass for an entry of its own.
    const body = safeText(text).replaceAll('\n', `\n${INDENT}${' '.repeat(10)}`);
    const who = describeCaller(by, identities.get(by)!);
    await print(
      `${String(seq).padStart(6)}  ${safeLine(createdAt)}  ${who}\n${INDENT}${safeLine(label).padEnd(8)}  ${body}\n`,
    );
  }

  const counts = [...otherContent].map(([type, count]) => `${count} ${type}`);
  await print(counts.length > 0 ? `\nNot shown: ${safeLine(counts.join(', '))}.\n\n` : '\n');
  await printTable(SESSION_USAGE, [usageView(session)]);
}
