import './operations.css';
import type { ReactNode } from 'react';
import { Link, Navigate, NavLink, useParams } from 'react-router';
import { Page } from '../parts/page.js';
import { Empty } from '../parts/states.js';
import { useMay } from '../shell/identity.js';
import { Keys } from './keys.js';
import { Limits } from './limits.js';
import { Password } from './password.js';
import { Profiles } from './profiles.js';
import { ReadModels } from './read-models.js';
import { Users } from './users.js';
import { Workers } from './workers.js';

const TABS = [
  { path: 'read-models', label: 'Read models', View: ReadModels, isForAdmins: true },
  { path: 'workers', label: 'Workers', View: Workers, isForAdmins: true },
  { path: 'keys', label: 'Keys', View: Keys },
  { path: 'users', label: 'Users', View: Users, isForAdmins: true },
  { path: 'profiles', label: 'Profiles', View: Profiles },
  { path: 'limits', label: 'Limits', View: Limits },
  { path: 'password', label: 'Password', View: Password },
];

export function OperationsPage(): ReactNode {
  const isAdmin = useMay('admin');
  const asked = useParams()['*']!.replace(/\/$/, '');
  const tabs = TABS.filter(({ isForAdmins }) => isAdmin || !isForAdmins);
  const tab = TABS.find(({ path }) => path === asked);
  if (!asked || (tab && !tabs.includes(tab))) return <Navigate to={`/operations/${tabs[0]!.path}`} replace />;

  return (
    <Page title="Operations">
      <nav className="tabs operations-tabs" aria-label="Operations">
        {tabs.map(({ path, label }) => (
          <NavLink key={path} to={`/operations/${path}`}>
            {label}
          </NavLink>
        ))}
      </nav>
      {tab ? (
        <tab.View />
      ) : (
        <Empty title="There is no such page">
          <Link to="/operations">Go to operations</Link>
        </Empty>
      )}
    </Page>
  );
}
