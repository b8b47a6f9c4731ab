import './session.css';
import { type Session, TurnlogError } from '@turnlog/sdk';
import { type ReactNode, useState } from 'react';
import { Link, NavLink, Outlet, useParams } from 'react-router';
import { Page } from '../parts/page.js';
import { Empty, Failure, Loading } from '../parts/states.js';
import { useMay } from '../shell/identity.js';
import type { SessionContext } from './context.js';
import { Controls } from './controls.js';
import { Heading } from './heading.js';
import { useSession } from './queries.js';
import { Transcript } from './transcript/transcript.js';
import { useStream } from './use-stream.js';

export function SessionPage(): ReactNode {
  const id = useParams().sessionId!;
  const { data: session, error, refetch } = useSession(id);

  if (error instanceof TurnlogError && error.code === 'NOT_FOUND')
    return (
      <Page title="Not found">
        <Empty title="There is no such session, or you may not see it">
          Check the address, ask to join its project, or <Link to="/">go to the sessions</Link>.
        </Empty>
      </Page>
    );
  if (session) return <LiveSession key={id} session={session} />;
  return <div className="page">{error ? <Failure error={error} retry={refetch} /> : <Loading />}</div>;
}

function LiveSession({ session }: { session: Session }): ReactNode {
  const [transcript] = useState(() => new Transcript(session));
  const { isReconnecting, refusal } = useStream(session.id, session.next_seq - 1, transcript.append);
  const mayControl = useMay('sessions:control');

  return (
    <div className="session">
      <div className="session-top">
        <Heading session={session} />
        {mayControl && <Controls session={session} />}
        <Failure error={refusal} retry={() => location.reload()} />
        <div className="session-tabs">
          <nav className="tabs" aria-label="Session">
            <NavLink to="." end>
              Conversation
            </NavLink>
            <NavLink to="log">Log</NavLink>
          </nav>
          <span role="status">{isReconnecting && <span className="badge warn">Reconnecting…</span>}</span>
        </div>
      </div>
      <div className="session-view">
        <Outlet context={{ session, transcript } satisfies SessionContext} />
      </div>
    </div>
  );
}
