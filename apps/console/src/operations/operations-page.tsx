import type { ReactNode } from 'react';
import { Outlet } from 'react-router';

export function OperationsPage(): ReactNode {
  return <Outlet />;
}
