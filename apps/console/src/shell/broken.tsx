import type { ReactNode } from 'react';
import { useRouteError } from 'react-router';
import { Failure } from '../parts/states.js';

/** Most often a part of the console that an upgrade of the server has replaced. */
export function Broken(): ReactNode {
  return (
    <main className="page">
      <h1>This page could not be shown</h1>
      <Failure error={useRouteError()} retry={() => location.reload()} />
    </main>
  );
}
