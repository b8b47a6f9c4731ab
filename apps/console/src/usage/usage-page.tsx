import './usage.css';
import type { UsageQuery } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { useAgents } from '../parts/catalog.js';
import { Page } from '../parts/page.js';
import { Loaded } from '../parts/states.js';
import { useUrlState } from '../parts/url-state.js';
import { useIdentity, useMay } from '../shell/identity.js';
import { periodsUpToToday } from './periods.js';
import { Report } from './report.js';

interface ScopeChoice {
  id: string;
  label: string;
  query: Pick<UsageQuery, 'scope' | 'agent_id'>;
}

/** Those that the person may read, the widest first. */
function useScopes(): ScopeChoice[] {
  const { id: ownId, user } = useIdentity();
  const isAdmin = useMay('admin');
  const scopes: ScopeChoice[] = [{ id: 'me', label: 'My sessions', query: { scope: 'me' } }];
  if (user?.role === 'owner')
    scopes.unshift({ id: 'installation', label: 'Whole installation', query: { scope: 'installation' } });
  for (const { id, name, admin_ids } of useAgents().data ?? [])
    if (isAdmin || admin_ids.includes(ownId))
      scopes.push({
        id: `agent:${id}`,
        label: `Agent ${name} #${id}`,
        query: { scope: 'agent', agent_id: id },
      });
  return scopes;
}

export function UsagePage(): ReactNode {
  const [scopeId, setScopeId] = useUrlState('scope');
  const [periodId, setPeriodId] = useUrlState('period');
  const agents = useAgents();
  const scopes = useScopes();
  const periods = periodsUpToToday();
  const scope = scopes.find(({ id }) => id === scopeId) ?? scopes[0]!;
  const period = periods.find(({ id }) => id === periodId) ?? periods.find(({ id }) => id === '30d')!;
  const isReplaced = scopeId !== undefined && scopeId !== scope.id;

  const choices = (
    <div className="row usage-choices">
      <Choice label="Scope" options={scopes} value={scope.id} onChange={setScopeId} />
      <Choice label="Period" options={periods} value={period.id} onChange={setPeriodId} />
    </div>
  );
  return (
    <Page title="Usage" actions={choices}>
      <p className="muted">
        A session counts wholly on the day it was created, in UTC. Costs are estimates, priced when reported.
      </p>
      <Loaded query={agents}>
        {() => (
          <>
            {isReplaced && (
              <p className="notice info">
                The scope in this address is not open to you. Shown: {scope.label}.
              </p>
            )}
            <Report scope={scope.query} period={period} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

interface ChoiceProps {
  label: string;
  options: { id: string; label: string }[];
  value: string;
  onChange(id: string): void;
}

function Choice({ label, options, value, onChange }: ChoiceProps): ReactNode {
  return (
    <select aria-label={label} value={value} onChange={({ target }) => onChange(target.value)}>
      {options.map((option) => (
        <option key={option.id} value={option.id}>
          {option.label}
        </option>
      ))}
    </select>
  );
}
