import type { SessionUsage } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { client } from '../client.js';
import { Field, FormButton } from '../parts/form.js';
import { count, dollars } from '../parts/format.js';
import { Badge } from '../parts/labels.js';
import { refreshSession, useUsage } from './queries.js';

export function BudgetButton({
  sessionId,
  label,
  className,
}: {
  sessionId: string;
  label: string;
  className?: string;
}): ReactNode {
  const usage = useUsage(sessionId).data;
  if (!usage) return null;
  return (
    <FormButton
      label={label}
      className={className}
      submit="Save"
      action={async ({ cost, tokens }) => {
        await client.sessions.setBudget(sessionId, {
          cost_limit_usd: cost ?? null,
          token_limit: tokens ? Number(tokens) : null,
        });
        await refreshSession(sessionId);
      }}
    >
      <Field
        label="Cost limit in dollars"
        hint={`${dollars(usage.cost.amount_usd)} is spent. Leave it empty for no limit.`}
      >
        <input
          name="cost"
          inputMode="decimal"
          pattern="\d+(\.\d+)?"
          title="An amount, such as 12.50"
          defaultValue={usage.cost_limit_usd ?? ''}
        />
      </Field>
      <Field label="Token limit" hint={`${count(usage.token_count)} are used. Leave it empty for no limit.`}>
        <input name="tokens" type="number" min={0} defaultValue={usage.token_limit ?? ''} />
      </Field>
    </FormButton>
  );
}

function Gauge({ label, used, limit }: { label: string; used: number; limit: number }): ReactNode {
  return (
    <progress
      className={used >= limit ? 'bad' : 'good'}
      aria-label={label}
      value={limit > 0 ? used / limit : 1}
    />
  );
}

export function UsageAgainstBudget({ usage }: { usage: SessionUsage }): ReactNode {
  const { cost, cost_limit_usd: costLimit, token_count: tokens, token_limit: tokenLimit } = usage;
  const unreported = cost.unreported_turn_count;
  return (
    <>
      <div>
        <p>
          {!cost.complete && 'At least '}
          <strong>{dollars(cost.amount_usd)}</strong>{' '}
          <span className="muted">{costLimit === null ? 'with no limit' : `of ${dollars(costLimit)}`}</span>
        </p>
        {costLimit !== null && (
          <Gauge label="Cost against its limit" used={Number(cost.amount_usd)} limit={Number(costLimit)} />
        )}
        {!cost.complete && (
          <p className="muted small">
            <Badge tone="warn">Incomplete</Badge>{' '}
            {unreported > 0
              ? `The cost of ${count(unreported)} ${unreported === 1 ? 'turn' : 'turns'} is not fully known.`
              : 'A turn is still open.'}
          </p>
        )}
      </div>
      <div>
        <p>
          <strong>{count(tokens)}</strong>{' '}
          <span className="muted">{tokenLimit !== null && `of ${count(tokenLimit)} `}tokens</span>
        </p>
        {tokenLimit !== null && <Gauge label="Tokens against their limit" used={tokens} limit={tokenLimit} />}
      </div>
    </>
  );
}
