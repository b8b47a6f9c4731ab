import { createBrowserRouter, Link } from 'react-router';
import { Page } from './parts/page.js';
import { Empty, Loading } from './parts/states.js';
import { SessionsPage } from './sessions/sessions-page.js';
import { Broken } from './shell/broken.js';
import { Shell } from './shell/shell.js';

const notFound = (
  <Page title="Not found">
    <Empty title="There is no such page">
      <Link to="/">Go to the sessions</Link>
    </Empty>
  </Page>
);

/** The server answers with this app for each first segment that is used here. */
export const router = createBrowserRouter([
  {
    Component: Shell,
    ErrorBoundary: Broken,
    HydrateFallback: Loading,
    children: [
      { index: true, Component: SessionsPage },
      {
        path: 'sessions/:sessionId',
        lazy: async () => ({ Component: (await import('./session/session-page.js')).SessionPage }),
        children: [
          {
            index: true,
            lazy: async () => ({ Component: (await import('./session/conversation.js')).Conversation }),
          },
          { path: 'log', lazy: async () => ({ Component: (await import('./log/log-view.js')).LogView }) },
        ],
      },
      { path: 'usage', lazy: async () => ({ Component: (await import('./usage/usage-page.js')).UsagePage }) },
      {
        path: 'operations/*',
        lazy: async () => ({ Component: (await import('./operations/operations-page.js')).OperationsPage }),
      },
      { path: '*', element: notFound },
    ],
  },
]);
