import type { UsageGroup, UsageSum } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { count, dollars } from '../parts/format.js';
import { Badge } from '../parts/labels.js';
import { duration } from '../parts/duration.js';

export function Cost({ sum }: { sum: UsageSum }): ReactNode {
  if (sum.cost_complete) return dollars(sum.cost_usd);
  return (
    <>
      <Badge tone="warn">Incomplete</Badge> <span className="usage-amount">≥ {dollars(sum.cost_usd)}</span>
    </>
  );
}

const MEASURES: Record<string, (sum: UsageSum) => ReactNode> = {
  Cost: (sum) => <Cost sum={sum} />,
  Sessions: (sum) => count(sum.session_count),
  Tokens: (sum) => count(sum.token_count),
  'Run time': (sum) => duration(sum.run_seconds),
};

export function Totals({ sum }: { sum: UsageSum }): ReactNode {
  return (
    <section className="stack" aria-label="Totals">
      <dl className="usage-totals">
        {Object.entries(MEASURES).map(([name, show]) => (
          <div key={name} className="card">
            <dt className="muted small">{name}</dt>
            <dd>{show(sum)}</dd>
          </div>
        ))}
      </dl>
      {!sum.cost_complete && (
        <p className="notice warn">
          The real cost may be higher: a turn is still open, or one ran without reporting all of its cost, as
          with a model that has no price.
        </p>
      )}
    </section>
  );
}

interface SumTableProps {
  heading: string;
  groups: UsageGroup[];
  label(group: UsageGroup): ReactNode;
}

export function SumTable({ heading, groups, label }: SumTableProps): ReactNode {
  return (
    <div className="usage-table card" role="group" aria-label={`${heading} table`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th>{heading}</th>
            {Object.keys(MEASURES).map((name) => (
              <th key={name} className="number">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {groups.map((group) => (
            <tr key={group.id ?? ''}>
              <th scope="row">{label(group)}</th>
              {Object.entries(MEASURES).map(([name, show]) => (
                <td key={name} className="number">
                  {show(group)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
