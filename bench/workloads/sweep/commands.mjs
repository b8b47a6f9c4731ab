import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PASSWORD } from '../team.mjs';
import { awaitOrder, OUTPUT, PERMISSION, startTurn, uploadOutput } from './by-hand.mjs';

const NOT_TIMED = {
  serve: 'W12 times its start',
  worker: 'it does not end, and W8 times its work',
  owner: 'it needs the server stopped',
};

const QUESTION = {
  kind: 'question',
  questions: [
    {
      question_id: 'q',
      prompt: 'Go on?',
      options: [{ option_id: 'yes', label: 'Yes' }],
      multi_select: false,
    },
  ],
};

async function timeControls(context) {
  const { sdk, worker } = context;
  const { id, lease, next } = await startTurn(context);
  // On a busy machine, the commands together outlast a lease.
  const run = async (...command) => {
    await worker.heartbeat([{ session_id: id, epoch: lease.epoch }]);
    return context.run(...command);
  };
  for (const request of [PERMISSION, PERMISSION, QUESTION]) await worker.openRequest(lease, next(), request);
  await run('requests', [id], 'Go on?');
  await run('allow', [id, '1'], 'allowed');
  await run('deny', [id, '2'], 'denied');
  await run('answer', [id, '3', 'yes'], 'answered');
  await sdk.sessions.messages.send(id, { message: 'And then?' });
  await run('cancel', [id, '2'], 'cancelled');
  await run('budget', [id, '--tokens', '777'], '777');
  const { manifest } = await uploadOutput(context, lease);
  const ending = { status: 'interrupted', checkpoint_manifest: manifest };
  await Promise.all([
    run('interrupt', [id], 'interrupted'),
    awaitOrder(context, lease, 'stop_turn').then(() => worker.endTurn(lease, '1', ending)),
  ]);
  await run('outputs', [id], OUTPUT.path);
  await sdk.sessions.messages.send(id, { message: 'Again.' });
  await worker.startTurn(lease, '3');
  await Promise.all([
    run('terminate', [id], 'unknown'),
    awaitOrder(context, lease, 'kill').then(() => worker.release(lease, {})),
  ]);
  await run('recover', [id, 'abandon', '--reason', 'Not needed.'], 'stopped');
  await run('close', [id], 'closed');

  const idle = await sdk.projects.sessions.create('default', { kind: 'criativa' });
  await run('pause', [idle.id], 'paused');
  await run('resume', [idle.id], 'active');
}

async function timeEveryday({ run, long, team }) {
  const asOwner = { env: { TURNLOG_KEY: team.tokens.owner } };
  await run('replay', [long.id, '--json'], `"seq":${long.eventCount},`);
  await run('send', ['Say this back.'], 'Say this back.');
  await run('sessions', [], 'Say this back.');
  await run(
    'usage',
    ['--scope', 'installation', '--since', '2000-01-01', '--json'],
    '"session_count"',
    asOwner,
  );
  await run('limits set', ['--turn-seconds', '2999'], '2999');
  await run('limits show', [], '2999', asOwner);
  await run('projections', [], 'live');
}

async function timeAdministration({ run }) {
  const name = randomUUID();
  const email = `${name}@example.com`;
  await run('users add', [email, '--name', 'Swept', '--json'], email, { input: PASSWORD });
  await run('users list', [], email);
  await run('login', [email, '--json'], '"token"', { input: PASSWORD });
  await run('users remove', [email], 'emoved');
  const key = JSON.parse(await run('keys create', [name, '--scope', 'sessions:read', '--json'], '"key"'));
  await run('keys list', [], key.id);
  await run('keys revoke', [key.id], 'evoked');
  await run('profiles set', ['swept', '--model', name], 'swept');
  await run('profiles list', [], name);
  await run('profiles block', ['swept'], 'swept');
  await run('profiles unblock', ['swept'], 'swept');
  await run('profiles default', ['fake'], 'fake');
  await run('prices set', [name, '--input', '1', '--output', '2'], name);
  await run('prices list', [], name);
  await run('prices remove', [name], name);
}

async function timeWholeLog({ run, server, long }) {
  const folder = mkdtempSync(join(server.dataDir, 'files-'));
  const [exported, backup] = [join(folder, 'export'), join(folder, 'backup')];
  await run('audit export', ['--out', exported], 'Wrote');
  await run('audit verify', [exported], 'events');
  await run('audit state', [exported, '--session', long.id], String(long.eventCount + 1));
  await run('audit report', [exported, '--session', long.id], long.id);
  await run('audit check', ['--json'], '"difference_count":0');
  await run('reproject', [], 'live');
  const onHost = { env: server.system.env?.(server.storage) };
  await run('backup', [backup], 'Backed up', onHost);
  // Both fill a data folder, whatever the store of the source.
  await run('restore', [backup, '--data', join(folder, 'restored')], 'verified');
  await run('copy-log', ['--to', join(folder, 'copied')], 'verified', onHost);
  rmSync(folder, { recursive: true });
}

/** The commands that `--help` lists. One that takes no options is a group of others. */
export async function listCommands(server, group = []) {
  const { stdout } = await server.runCommand([...group, '--help']);
  const names = [];
  for (const [, name, options] of stdout.split('Commands:')[1].matchAll(/^ {2}([a-z-]+)( \[options\])?/gm)) {
    if (name === 'help' || NOT_TIMED[name]) continue;
    names.push(...(options ? [[...group, name].join(' ')] : await listCommands(server, [...group, name])));
  }
  return names;
}

export async function sweepCommands(installation, commands) {
  const { watch, server } = installation;
  const left = new Set(commands);
  /** The command must succeed, and print `expected`. */
  async function run(command, args, expected, options) {
    left.delete(command);
    const action = () => server.runCommand([...command.split(' '), ...args], options);
    return (
      await watch.time(`turnlog ${command}`, action, ({ stdout, stderr }) =>
        (stdout + stderr).includes(expected),
      )
    ).stdout;
  }
  for (const part of [timeControls, timeEveryday, timeAdministration, timeWholeLog])
    await part({ ...installation, run });
  assert.equal(left.size, 0, `The sweep does not time ${[...left].join(', ')}.`);
}
