import { useQuery } from '@tanstack/react-query';
import type { WorkersStatus, WorkerStatus } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { client } from '../client.js';
import { Caller } from '../parts/labels.js';
import { useNames } from '../parts/catalog.js';
import { Ago, count } from '../parts/format.js';
import { Empty, Loaded } from '../parts/states.js';
import { Item, Items, Section } from './layout.js';

export function Workers(): ReactNode {
  const query = useQuery({
    queryKey: ['workers'],
    queryFn: ({ signal }) => client.workers.status({ signal }),
    refetchInterval: 2000,
  });
  return (
    <Section title="Workers" about="Those that hold sessions, or have lately asked this node for some.">
      <Loaded query={query}>
        {(status) => (
          <>
            <Waiting {...status} />
            {status.items.length > 0 ? (
              <Items>
                {status.items.map((worker) => (
                  <WorkerItem key={`${worker.by} ${worker.worker_id}`} {...worker} />
                ))}
              </Items>
            ) : (
              <Empty title="No worker is connected">
                Create <Link to="/operations/keys">a key</Link> with the scope <code>worker</code>, and run{' '}
                <code>turnlog worker</code> with it.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Waiting({ items, waiting }: WorkersStatus): ReactNode {
  return waiting.map(({ profile_id: profile, session_count: sessions }) => {
    const isServed = items.some(({ profiles }) => profiles.includes(profile));
    return (
      <p key={profile} className={isServed ? 'notice' : 'notice warn'}>
        <Link to={`/?${new URLSearchParams({ profile, state: 'queued' })}`}>
          {count(sessions)} {sessions === 1 ? 'session waits' : 'sessions wait'}
        </Link>{' '}
        for profile <code>{profile}</code>.{' '}
        {isServed ? (
          'A worker serves it, and takes more when it has room.'
        ) : (
          <>
            <strong>No worker serves it.</strong> Start one for this profile, or move the sessions to another.
          </>
        )}
      </p>
    );
  });
}

function WorkerItem(worker: WorkerStatus): ReactNode {
  return (
    <Item
      title={<bdi>{worker.worker_id}</bdi>}
      facts={{
        Profiles: worker.profiles.join(', '),
        Sessions: count(worker.session_count),
        'Running turns': count(worker.running_turn_count),
        'Asked for work': worker.last_claim_at ? <Ago time={worker.last_claim_at} /> : 'not lately',
        'Acts as': <Caller by={worker.by} nameOf={useNames()} />,
      }}
    />
  );
}
