import './sessions.css';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { Session, SessionFilter } from '@turnlog/sdk';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { client, collect } from '../client.js';
import { Page } from '../parts/page.js';
import { Empty, Loaded } from '../parts/states.js';
import { Filters, useFilter } from './filters.js';
import { NewSession } from './new-session.js';
import { SessionRows } from './session-rows.js';

const PAGE = 50;
const REFRESH_MS = 3000;

export function SessionsPage(): ReactNode {
  const filter = useFilter();
  return (
    <Page title="Sessions" actions={<NewSession projectId={filter.project_id} />}>
      <Filters />
      <Lists filter={filter} />
    </Page>
  );
}

function Lists({ filter }: { filter: SessionFilter }): ReactNode {
  const [shown, setShown] = useState({ waiting: PAGE, others: PAGE });
  const query = useQuery({
    queryKey: ['sessions', filter, shown],
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
    queryFn: async ({ signal }) => {
      // One more than is shown tells whether there are more.
      const list = (needs_person: boolean, most: number): Promise<Session[]> =>
        collect(client.sessions.list({ ...filter, needs_person }, { pageSize: most + 1, signal }), most + 1);
      const [waiting, others] = await Promise.all([list(true, shown.waiting), list(false, shown.others)]);
      return { waiting, others };
    },
  });

  const section = (name: keyof typeof shown, title: string, sessions: Session[]): ReactNode =>
    sessions.length > 0 && (
      <section className="stack" aria-label={title}>
        <h2>{title}</h2>
        <SessionRows sessions={sessions.slice(0, shown[name])} />
        {sessions.length > shown[name] && (
          <button onClick={() => setShown({ ...shown, [name]: shown[name] + PAGE })}>Show more</button>
        )}
      </section>
    );

  return (
    <Loaded query={query}>
      {({ waiting, others }) => (
        <>
          {section('waiting', 'Waiting for a person', waiting)}
          {section('others', waiting.length > 0 ? 'Other sessions' : 'Newest first', others)}
          {waiting.length + others.length === 0 && (
            <NoSessions isFiltered={Object.values(filter).some(Boolean)} />
          )}
        </>
      )}
    </Loaded>
  );
}

function NoSessions({ isFiltered }: { isFiltered: boolean }): ReactNode {
  return isFiltered ? (
    <Empty title="No session matches">
      <Link to="/">Clear the filters</Link>
    </Empty>
  ) : (
    <Empty title="No sessions yet">
      Choose New session, or run <code>turnlog send "Hello"</code>.
    </Empty>
  );
}
