import type { ReactNode } from 'react';
import { Outlet } from 'react-router';

export function UsagePage(): ReactNode {
  return <Outlet />;
}
