import type { ReactNode } from 'react';
import { Outlet } from 'react-router';

export function Conversation(): ReactNode {
  return <Outlet />;
}
