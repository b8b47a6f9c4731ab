import type { ReactNode } from 'react';
import { Outlet } from 'react-router';

export function SessionPage(): ReactNode {
  return <Outlet />;
}
