import { emptyWorkspace, planSession, SYSTEM } from '../src/index.js';
import type {
  Catalog,
  Content,
  Control,
  Create,
  LifecycleStatus,
  NewRequest,
  RecoveryDecision,
  SessionCommand,
  SessionLimits,
  Setup,
  StartFailure,
} from '../src/index.js';
import type { EndTurn } from '../src/session/work.js';

export const HOLDER = 'key:worker';
export const leaseOf = (epoch: number, holder = HOLDER) => ({ epoch, holder });

const DEFAULTS = planSession(
  emptyWorkspace(),
  { projectId: 'default', kind: 'criativa', traceParent: null },
  SYSTEM,
) as Create;
export const DEFAULT_LIMITS = DEFAULTS.limits;
export const FAKE_PRICE = emptyWorkspace().prices.get('fake')!;

type Settings = Partial<Omit<Create, 'limits'>> & {
  limits?: Partial<SessionLimits>;
  profile?: Partial<Setup['profile']>;
};

export const create = ({ limits, profile, ...settings }: Settings = {}): SessionCommand => ({
  ...DEFAULTS,
  createdBy: 'owner',
  limits: { ...DEFAULT_LIMITS, ...limits },
  setup: { ...DEFAULTS.setup, profile: { ...DEFAULTS.setup.profile, ...profile } },
  ...settings,
});

export const follow = (catalog: Catalog): SessionCommand => ({ type: 'followCatalog', catalog });
export const changeProfile = (profileId: string, catalog: Catalog, expectedRevision = 0): SessionCommand => ({
  type: 'changeProfile',
  profileId,
  expectedRevision,
  catalog,
});
export const setBudget = (budget: {
  costLimitUsd?: string | null;
  tokenLimit?: number | null;
}): SessionCommand => ({ type: 'setBudget', ...budget });

/** Each token costs ten cents. */
export const dimes = (count: number) => ({
  usage: { model: 'dime', input_tokens: count, output_tokens: 0, cached_tokens: 0 },
  price: { input_tokens: '100000', output_tokens: '0', cached_tokens: '0' },
});

export const spend = (
  dimeCount: number,
  { turnId = '1', batch = 1, lease = leaseOf(1) } = {},
): SessionCommand => ({ type: 'reportUsage', lease, turnId, batch, ...dimes(dimeCount) });

export const rename = (title: string | null): SessionCommand => ({ type: 'rename', title });
export const send = (message = 'hello'): SessionCommand => ({ type: 'sendMessage', message });

export const moveTo = (
  status: LifecycleStatus,
  reason: string | null = null,
  mayRecover = true,
): SessionCommand => ({
  type: 'transition',
  status,
  reason,
  mayRecover,
});

export const content = (type: string, payload: object = {}): Content => ({
  type,
  payloadJson: JSON.stringify(payload),
});
export const toolUse = (id: unknown) => content('tool_use', { id, name: 'Bash', input: {} });
export const toolResult = (id: unknown) =>
  content('tool_result', { tool_use_id: id, is_error: false, text: '' });

export const append = (events: Content[], expectedNextSeq?: number): SessionCommand => ({
  type: 'appendContent',
  events,
  expectedNextSeq,
});

export const claim = (): SessionCommand => ({ type: 'claim', workerId: 'worker' });
export const release = (lease = leaseOf(1)): SessionCommand => ({ type: 'release', lease });
export const expire = (epoch = 1): SessionCommand => ({ type: 'expireLease', epoch });
export const start = (turnId: string, lease = leaseOf(1)): SessionCommand => ({
  type: 'startTurn',
  lease,
  turnId,
});

export const output = (
  events: Content[],
  { turnId = '1', batch = 1, lease = leaseOf(1) } = {},
): SessionCommand => ({
  type: 'appendOutput',
  lease,
  turnId,
  batch,
  events,
});

export const end = (turnId: string, ending: Partial<EndTurn> = {}): SessionCommand => ({
  type: 'endTurn',
  lease: leaseOf(1),
  turnId,
  status: 'completed',
  reason: null,
  ...ending,
});

/** Turn 1 runs under lease 1, and the last seq is 5. */
export const running = (settings: Settings = {}) => [
  create({ message: 'hello', ...settings }),
  claim(),
  start('1'),
];

export const control = (name: Control, expectedRevision: number): SessionCommand => ({
  type: 'control',
  control: name,
  expectedRevision,
  reason: null,
});
export const pause = (revision = 0) => control('pause', revision);
export const resume = (revision = 1) => control('resume', revision);
export const terminate = (revision = 0) => control('terminate', revision);
export const close = (revision = 0) => control('close', revision);

export const interrupt = (turnId = '1'): SessionCommand => ({ type: 'interrupt', turnId });
export const cancel = (turnId: string): SessionCommand => ({ type: 'cancelTurn', turnId });
export const tick = (mayLoseWorker = true): SessionCommand => ({ type: 'tick', mayLoseWorker });
export const ready = (lease = leaseOf(2)): SessionCommand => ({ type: 'confirmReady', lease });

export const failStart = (epoch: number, code: StartFailure['code'] = 'STARTUP_FAILED'): SessionCommand => ({
  type: 'release',
  lease: leaseOf(epoch),
  failure: { code, reason: 'no disk' },
});

export const recover = (
  decision: RecoveryDecision,
  expectedRevision = 0,
  turnId: string | null = '1',
): SessionCommand => ({
  type: 'decideRecovery',
  decision,
  expectedRevision,
  reason: 'checked',
  turnId,
  evidenceRef: decision === 'confirm_completed' ? 'commit abc' : null,
});

export const PERMISSION: NewRequest = { kind: 'permission', tool: 'Bash', inputJson: '{"command":"ls"}' };

export const ask = (
  request = PERMISSION,
  { turnId = '1', batch = 1, lease = leaseOf(1) } = {},
): SessionCommand => ({
  type: 'openRequest',
  lease,
  turnId,
  batch,
  request,
});

export const permit = (requestId = '1', action: 'allow' | 'deny' = 'allow'): SessionCommand => ({
  type: 'answer',
  requestId,
  reply: { kind: 'permission', action, reason: null },
});
