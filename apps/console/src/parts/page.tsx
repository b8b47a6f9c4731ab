import type { ReactNode } from 'react';

export function Page({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="page">
      <title>{`${title} · Turnlog`}</title>
      <div className="row apart">
        <h1>{title}</h1>
        {actions}
      </div>
      {children}
    </div>
  );
}
