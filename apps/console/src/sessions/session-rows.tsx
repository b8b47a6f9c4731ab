import { useQuery } from '@tanstack/react-query';
import type { Session } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { client, collect } from '../client.js';
import { useProjects } from '../parts/catalog.js';
import { Ago } from '../parts/format.js';
import { attentionTitle, Badge, Named, SessionBadges } from '../parts/labels.js';

export function SessionRows({ sessions }: { sessions: Session[] }): ReactNode {
  const projects = useProjects().data;
  // A project has at most one.
  const technical = useQuery({
    queryKey: ['technical sessions'],
    queryFn: () => collect(client.sessions.list({ technical: true }, { pageSize: 1000 })),
    refetchInterval: 30_000,
  }).data;

  return (
    <ul className="sessions card">
      {sessions.map((session) => (
        <li key={session.id}>
          <div>
            <Link to={`/sessions/${session.id}`}>
              <Named name={session.title} id={session.id} />
            </Link>
            <p className="muted small">
              <Named
                name={projects?.find(({ id }) => id === session.project_id)?.name}
                id={session.project_id}
              />
              {' · '}
              <bdi>{session.profile_id}</bdi>
              {' · '}
              <Ago time={session.updated_at} />
            </p>
            {session.attention && <p className="attention small">{attentionTitle(session.attention.code)}</p>}
          </div>
          <div className="row">
            {technical?.some(({ id }) => id === session.id) && <Badge>Technical</Badge>}
            <SessionBadges session={session} />
          </div>
        </li>
      ))}
    </ul>
  );
}
