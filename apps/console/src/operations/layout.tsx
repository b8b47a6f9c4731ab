import type { ReactNode } from 'react';

interface Parts {
  title: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Section({
  title,
  about,
  actions,
  children,
}: Parts & { title: string; about: string }): ReactNode {
  return (
    <section className="stack" aria-label={title}>
      <div className="row apart operations-head">
        <div>
          <h2>{title}</h2>
          <p className="muted small">{about}</p>
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

export function Items({ children }: { children: ReactNode }): ReactNode {
  return <ul className="operations-items card">{children}</ul>;
}

/** A fact with no value is left out. */
export function Item({
  title,
  facts,
  actions,
  children,
}: Parts & { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <li>
      <div className="operations-item">
        <h3>{title}</h3>
        <dl className="small">
          {Object.entries(facts)
            .filter(([, value]) => value != null)
            .map(([name, value]) => (
              <div key={name}>
                <dt className="muted">{name}</dt> <dd>{value}</dd>
              </div>
            ))}
        </dl>
        {children}
      </div>
      {actions && <div className="row">{actions}</div>}
    </li>
  );
}
