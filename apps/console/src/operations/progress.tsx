import type { ReactNode } from 'react';

export function Progress({ label, share }: { label: string; share: number }): ReactNode {
  return (
    <div className="row">
      <progress className="operations-progress" aria-label={label} value={share} />
      <span className="number small">{Math.floor(share * 100)}%</span>
    </div>
  );
}
