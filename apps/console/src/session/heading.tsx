import { useQuery } from '@tanstack/react-query';
import type { Session } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { client } from '../client.js';
import { useProjects } from '../parts/catalog.js';
import { Field, FormButton } from '../parts/form.js';
import { Badge, Named, SessionBadges } from '../parts/labels.js';
import { useMay } from '../shell/identity.js';
import { refreshSession } from './queries.js';

export function Heading({ session }: { session: Session }): ReactNode {
  const { id, title, project_id: projectId } = session;
  const project = useProjects().data?.find((each) => each.id === projectId);
  const mayRename = useMay('sessions:write') && session.admission_state !== 'closed';
  const { data: isTechnical } = useQuery({
    queryKey: ['is technical', id],
    queryFn: async ({ signal }) => (await client.projects.sessions.get(projectId, id, { signal })).technical,
    staleTime: Infinity,
  });

  return (
    <div className="heading">
      <title>{`${title ?? ''} #${id} · Turnlog`}</title>
      <h1 title={title ?? undefined}>
        <Named name={title} id={id} />
      </h1>
      <div className="row small muted">
        <span className="row" role="status">
          <SessionBadges session={session} />
        </span>
        {isTechnical && <Badge>Technical</Badge>}
        {session.kind === 'consultiva' && <Badge>Only converses</Badge>}
        <span className="project">
          Project{' '}
          <Link to={`/?${new URLSearchParams({ project: projectId })}`}>
            <Named name={project?.name} id={projectId} />
          </Link>
        </span>
        <span>
          Profile <bdi>{session.profile_id}</bdi>
        </span>
        {mayRename && (
          <FormButton
            label="Rename"
            className="link"
            submit="Save"
            action={async (values) => {
              await client.sessions.rename(id, { title: values.title ?? null });
              await refreshSession(id, 'state');
            }}
          >
            <Field label="Title" hint="Leave it empty to go by the id alone.">
              <input name="title" defaultValue={title ?? ''} />
            </Field>
          </FormButton>
        )}
      </div>
    </div>
  );
}
