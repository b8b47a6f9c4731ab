import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startCli } from '../apps/cli/test/run.js';
import { PATIENCE_MS } from './patience.js';
import type { RunRecord } from './record.js';
import type { Site } from './site/site.js';

const linesIn = async (file: string) => (await readFile(file, 'utf8')).split('\n').slice(0, -1);

/** Adds what is stored, and what the product's own audit makes of it, to what everyone was told. */
export async function collectEvidence(site: Site, record: RunRecord) {
  async function audit(name: string, ...args: string[]) {
    const env = { TURNLOG_URL: site.nodes[0].relay.url, TURNLOG_KEY: site.key };
    const { child, done } = startCli(['audit', name, ...args], env);
    const limit = setTimeout(() => child.kill('SIGKILL'), PATIENCE_MS);
    const { code, stdout, stderr } = await done.finally(() => clearTimeout(limit));
    record.audits[name] = { code, output: (stdout + stderr).trim() };
    return code === 0;
  }

  // No turn may begin between reading this file and the export.
  await Promise.all(site.workers.map((worker) => worker.stop('SIGKILL')));
  record.begunTurns = (await linesIn(site.turnsFile)).map((line) => JSON.parse(line));
  const file = join(site.folder, 'export.ndjson');
  if (!(await audit('export', '--out', file))) return;
  await Promise.all([audit('verify', file), audit('check')]);

  for (const line of await linesIn(file)) {
    const { type, sessionId } = JSON.parse(line);
    if (type === 'session.created') record.log[sessionId] ??= [];
    record.log[sessionId]?.push(line);
  }
}
