import { type Control, CONTROLS, judgesTurn, RECOVERY_DECISIONS } from '@turnlog/domain';
import type { RecoveryDecisionKind, Turnlog } from '@turnlog/sdk';
import { Argument, type Command, Option } from 'commander';
import { notBlank, serialId, wholeNumber } from './arguments.js';
import { receiptCommand, settle } from './receipt-command.js';
import type { WaitFlags } from './waiting.js';

interface ControlFlags extends WaitFlags {
  revision?: number;
  reason?: string;
}

interface RecoverFlags extends ControlFlags {
  reason: string;
  turn?: string;
  evidence?: string;
}

const DESCRIPTIONS: Record<Control, string> = {
  pause: 'let the running turn finish, then release the worker',
  resume: 'go on with a paused or stopped session',
  terminate: 'cancel queued turns and kill the run',
  close: 'cancel queued turns, let the running one finish, and close for good',
};

const revisionOption = (): Option =>
  new Option(
    '--revision <n>',
    'only if the session is at this revision (default: its current one)',
  ).argParser(wholeNumber(0));

const interruptCommand = receiptCommand('interrupt', 'stop a running turn; the session goes on')
  .argument('[turn]', 'the turn (default: the one that is running)', serialId)
  .action((id: string, turn: string | undefined, flags: WaitFlags) =>
    settle(id, flags, async (client) =>
      client.sessions.interrupt(id, { target_turn_id: turn ?? (await runningTurn(client, id)) }),
    ),
  );

async function runningTurn(client: Turnlog, id: string): Promise<string> {
  const { current_turn_id, status } = await client.sessions.get(id);
  if (current_turn_id === null) throw new Error(`No turn is running: the session's status is ${status}.`);
  return current_turn_id;
}

const cancelCommand = receiptCommand('cancel', 'cancel a queued turn')
  .argument('<turn>', 'the turn', serialId)
  .action((id: string, turn: string, flags: WaitFlags) =>
    settle(id, flags, (client) => client.sessions.turns.cancel(id, turn)),
  );

function controlCommand(control: Control): Command {
  return receiptCommand(control, DESCRIPTIONS[control])
    .addOption(revisionOption())
    .option('--reason <text>', 'why, for the log', notBlank)
    .action((id: string, flags: ControlFlags) =>
      settle(id, flags, async ({ sessions }) => {
        const expected_revision = flags.revision ?? (await sessions.get(id)).revision;
        return sessions[control](id, { expected_revision, reason: flags.reason });
      }),
    );
}

const recoverCommand = receiptCommand('recover', 'decide how a session leaves recovery_required')
  .addArgument(new Argument('<decision>', 'what to do').choices(RECOVERY_DECISIONS))
  .addOption(revisionOption())
  .requiredOption('--reason <text>', 'why, for the log', notBlank)
  .option('--turn <turn>', 'the turn to judge (default: the one whose outcome is unknown)', serialId)
  .option('--evidence <ref>', 'what shows that the turn completed; confirm_completed needs it', notBlank)
  .action((id: string, decision: RecoveryDecisionKind, flags: RecoverFlags, command: Command) => {
    if (decision === 'confirm_completed' && !flags.evidence)
      command.error(`error: ${decision} needs --evidence`);
    return settle(id, flags, async ({ sessions }) => {
      const { revision, attention } = await sessions.get(id);
      const turn = flags.turn ?? attention?.turn_id;
      if (judgesTurn(decision) && !turn)
        throw new Error(`No turn has an unknown outcome, so ${decision} does not apply.`);
      return sessions.recoveryDecisions.create(id, {
        decision,
        expected_revision: flags.revision ?? revision,
        reason: flags.reason,
        target_turn_id: turn,
        evidence_ref: flags.evidence,
      });
    });
  });

export const controlCommands = [
  interruptCommand,
  cancelCommand,
  ...CONTROLS.map(controlCommand),
  recoverCommand,
];
