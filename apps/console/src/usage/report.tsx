import { useQuery } from '@tanstack/react-query';
import type { UsageGroup, UsageQuery, UsageSummary } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { client } from '../client.js';
import { Named } from '../parts/labels.js';
import { Empty, Loaded } from '../parts/states.js';
import { useUrlState } from '../parts/url-state.js';
import { CostChart } from './cost-chart.js';
import { type Day, everyDay, type Period } from './periods.js';
import { SumTable, Totals } from './sums.js';

const REFRESH_MS = 30_000;
const GROUPINGS = [
  { by: 'agent', heading: 'Agent', none: 'No agent' },
  { by: 'user', heading: 'User', none: 'Service keys' },
  { by: 'profile', heading: 'Profile', none: 'No profile' },
] as const;

export function Report({
  scope,
  period,
}: {
  scope: Pick<UsageQuery, 'scope' | 'agent_id'>;
  period: Period;
}): ReactNode {
  const asked = { ...scope, since: period.since, until: period.until };
  const query = useQuery({
    queryKey: ['usage summary', asked],
    refetchInterval: REFRESH_MS,
    queryFn: ({ signal }) => {
      const sum = (group_by?: UsageQuery['group_by']): Promise<UsageSummary> =>
        client.usage.summary({ ...asked, group_by }, { signal });
      return Promise.all(scope.agent_id ? [sum()] : [sum('day'), ...GROUPINGS.map(({ by }) => sum(by))]);
    },
  });

  return (
    <Loaded query={query}>
      {([total, ...grouped]) =>
        total!.session_count === 0 ? (
          <Empty title="No sessions were created in this period">
            Choose a longer period, or <Link to="/">start a session</Link>.
          </Empty>
        ) : (
          <>
            <Totals sum={total!} />
            {total!.groups ? (
              <OverTime days={everyDay(period, total!.groups)} />
            ) : (
              <p className="muted">An agent’s usage is given as totals only.</p>
            )}
            {grouped.map(({ groups }, index) => (
              <Grouped key={index} {...GROUPINGS[index]!} groups={groups!} />
            ))}
          </>
        )
      }
    </Loaded>
  );
}

function OverTime({ days }: { days: Day[] }): ReactNode {
  const [view, setView] = useUrlState('days');
  const isTable = view === 'table';
  return (
    <section className="stack" aria-label="Cost over time">
      <div className="row apart">
        <h2>Cost over time</h2>
        <button onClick={() => setView(isTable ? undefined : 'table')}>
          {isTable ? 'Show as a chart' : 'Show as a table'}
        </button>
      </div>
      {isTable ? (
        <SumTable heading="Day" groups={[...days].reverse()} label={({ id }) => id} />
      ) : (
        <CostChart days={days} />
      )}
    </section>
  );
}

function Grouped({
  by,
  heading,
  none,
  groups,
}: (typeof GROUPINGS)[number] & { groups: UsageGroup[] }): ReactNode {
  return (
    <section className="stack" aria-label={`By ${by}`}>
      <h2>By {by}</h2>
      <SumTable
        heading={heading}
        groups={groups}
        label={({ id, name }) =>
          id === null ? <span className="muted">{none}</span> : <Named name={name} id={id} />
        }
      />
    </section>
  );
}
