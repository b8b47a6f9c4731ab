import { useMutation } from '@tanstack/react-query';
import type { CheckResult, Difference } from '@turnlog/sdk';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { client } from '../client.js';
import { count } from '../parts/format.js';
import { Badge } from '../parts/labels.js';
import { Failure } from '../parts/states.js';
import { Item, Items, Section } from './layout.js';
import { Progress } from './progress.js';

const PAGE = 50;
const KINDS: Record<Difference['kind'], string> = {
  differs: 'Differs',
  missing: 'Missing',
  extra: 'Not in the log',
};

export function AuditCheck(): ReactNode {
  const [share, setShare] = useState(0);
  const running = useRef<AbortController>(undefined);
  const check = useMutation({
    mutationFn: () => {
      running.current = new AbortController();
      setShare(0);
      return client.projections.check({ signal: running.current.signal, onProgress: setShare });
    },
  });
  // A node runs one check at a time, so one that nobody watches would be in the way.
  useEffect(() => () => running.current?.abort(), []);
  const stop = (): void => {
    check.reset();
    running.current!.abort();
  };

  return (
    <Section
      title="Audit check"
      about="Folds the whole log again and compares every row with the live generation. It changes nothing, and stops if you leave this page."
      actions={
        <button onClick={() => (check.isPending ? stop() : check.mutate())}>
          {check.isPending ? 'Stop the check' : 'Run a check'}
        </button>
      }
    >
      <Failure error={check.error} retry={check.mutate} />
      {check.isPending && <Progress label="Checking" share={share} />}
      {check.data && <Result {...check.data} />}
    </Section>
  );
}

function Result({ differences, difference_count, row_count, event_count }: CheckResult): ReactNode {
  const [shown, setShown] = useState(PAGE);
  const extent = `${count(row_count)} rows from ${count(event_count)} events`;
  if (difference_count === 0)
    return (
      <p className="notice good" role="status">
        No differences in {extent}.
      </p>
    );
  return (
    <>
      <p className="notice bad" role="status">
        Differences: {count(difference_count)}, in {extent}. Reproject to mend them.
        {difference_count > differences.length && ` The first ${count(differences.length)} are listed.`}
      </p>
      <Items>
        {differences.slice(0, shown).map(({ table, key, kind, field, stored, rebuilt }, index) => (
          <Item
            key={index}
            title={
              <>
                {table} <span className="id">#{Object.values(key).join(' / ')}</span>{' '}
                <Badge tone="bad">{KINDS[kind]}</Badge>
              </>
            }
            facts={{
              Field: field && <code>{field}</code>,
              Stored: stored && <code>{stored}</code>,
              'From the log': rebuilt && <code>{rebuilt}</code>,
            }}
          />
        ))}
      </Items>
      {differences.length > shown && <button onClick={() => setShown(shown + PAGE)}>Show more</button>}
    </>
  );
}
