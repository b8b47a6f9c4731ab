import { useMutation, useQuery } from '@tanstack/react-query';
import type { Generation, ProjectionStatus } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { client } from '../client.js';
import { onSingleClick } from '../parts/clicks.js';
import { Ago, count } from '../parts/format.js';
import { Badge, type Tone } from '../parts/labels.js';
import { Failure, Loaded } from '../parts/states.js';
import { duration } from '../parts/duration.js';
import { AuditCheck } from './audit-check.js';
import { Item, Items, Section } from './layout.js';
import { Progress } from './progress.js';
import { refreshLists } from './refresh.js';

const ROLES: Record<Generation['role'], [string, Tone?]> = {
  live: ['Live', 'good'],
  building: ['Building', 'info'],
  checking: ['Audit check', 'info'],
  other_build: ['For another version'],
  retired: ['Retired'],
};

const inRole = (status: ProjectionStatus | undefined, role: Generation['role']): Generation | undefined =>
  status?.generations.find((generation) => generation.role === role);

export function ReadModels(): ReactNode {
  const query = useQuery({
    queryKey: ['projections'],
    queryFn: ({ signal }) => client.projections.status({ signal }),
    refetchInterval: ({ state }) => (inRole(state.data, 'building') ? 500 : 2000),
  });
  const change = useMutation({
    mutationFn: ({ call }: { call: 'reproject' | 'cancel'; wasLive?: string }) => client.projections[call](),
    onSettled: () => refreshLists('projections'),
  });
  const isBuilding = inRole(query.data, 'building') !== undefined;
  const live = inRole(query.data, 'live')?.name;
  // A short log may be rebuilt before any answer shows it building.
  const isRebuilt = live !== change.variables?.wasLive;

  const button = query.data && (
    <button
      className={isBuilding ? 'danger' : 'primary'}
      aria-busy={change.isPending}
      onClick={onSingleClick(change.isPending, () =>
        change.mutate({ call: isBuilding ? 'cancel' : 'reproject', wasLive: live }),
      )}
    >
      {isBuilding ? 'Cancel the rebuild' : 'Reproject'}
    </button>
  );
  return (
    <>
      <Section
        title="Generations"
        about="Lists and sums are built from the log. Reprojecting builds them anew beside the live ones, while reads and writes go on."
        actions={button}
      >
        <Failure error={change.error} />
        {!isBuilding && change.isSuccess && (isRebuilt || change.variables.call === 'cancel') && (
          <p className="notice good" role="status">
            {isRebuilt ? 'The rebuilt generation is live.' : 'The rebuild is cancelled.'}
          </p>
        )}
        <Loaded query={query}>
          {({ generations }) => (
            <Items>
              {generations.map((generation) => (
                <GenerationItem key={generation.name} {...generation} />
              ))}
            </Items>
          )}
        </Loaded>
      </Section>
      <AuditCheck />
    </>
  );
}

function GenerationItem({ name, role, last_error: error, ...figures }: Generation): ReactNode {
  const { lag_seconds: lag, event_count: events, events_per_second: rate, seconds_left: left } = figures;
  const [label, tone] = ROLES[role];
  return (
    <Item
      title={
        <>
          <code>{name}</code> <Badge tone={tone}>{label}</Badge>
        </>
      }
      facts={{
        Lag: lag < 10 ? `${lag.toFixed(1)} s` : duration(lag),
        Events: events === null ? null : count(events),
        Rate: rate === null ? null : `${count(Math.round(rate))} events/s`,
        'Time left': left === null ? null : duration(left),
        'Last error': error ? <Ago time={error.at} /> : 'none',
      }}
    >
      {role === 'building' && <Progress label="Reprojecting" share={figures.progress} />}
      {error && (
        <p className={error.is_resolved ? 'notice small' : 'notice bad small'}>
          <strong>
            {error.is_resolved ? 'A later try worked.' : 'Still failing; see the server’s log.'}
          </strong>{' '}
          {error.message}
        </p>
      )}
    </Item>
  );
}
