import './shell.css';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, NavLink, Outlet, useMatch } from 'react-router';
import { client } from '../client.js';
import icon from '../icon.svg';
import { Failure, Loading } from '../parts/states.js';
import { changeIdentity, IdentityContext, useIdentityQuery } from './identity.js';
import { SignIn } from './sign-in.js';

/** Signing in happens at the address that was asked for, so a link leads where it pointed. */
export function Shell(): ReactNode {
  const { data: identity, error, refetch } = useIdentityQuery();
  const signOut = useMutation({ mutationFn: () => client.auth.logout(), onSuccess: changeIdentity });
  const isInSession = useMatch('/sessions/*') !== null;

  if (identity === null) return <SignIn />;
  if (!identity)
    return <main className="page">{error ? <Failure error={error} retry={refetch} /> : <Loading />}</main>;
  return (
    <IdentityContext value={identity} key={identity.id}>
      <header className="top">
        <a className="skip" href="#main">
          Skip to content
        </a>
        <Link className="brand" to="/" aria-label="Turnlog">
          <img src={icon} alt="" width="22" height="22" />
          <span>Turnlog</span>
        </Link>
        <nav aria-label="Main" className="tabs">
          <NavLink to="/" end className={isInSession ? 'active' : undefined}>
            Sessions
          </NavLink>
          <NavLink to="/usage">Usage</NavLink>
          <NavLink to="/operations">Operations</NavLink>
        </nav>
        <span className="who muted">{identity.user?.name}</span>
        <button className="quiet" onClick={() => signOut.mutate()}>
          Sign out
        </button>
      </header>
      <Failure error={signOut.error} />
      <main id="main" tabIndex={-1}>
        <Outlet />
      </main>
    </IdentityContext>
  );
}
