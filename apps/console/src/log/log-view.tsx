import type { ReactNode } from 'react';
import { Outlet } from 'react-router';

export function LogView(): ReactNode {
  return <Outlet />;
}
