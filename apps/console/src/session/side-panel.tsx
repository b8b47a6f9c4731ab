import type { Output, Session } from '@turnlog/sdk';
import { type ReactNode, useState } from 'react';
import { bytes } from '../parts/format.js';
import { Badge } from '../parts/labels.js';
import { Loaded } from '../parts/states.js';
import { useMay } from '../shell/identity.js';
import { BudgetButton, UsageAgainstBudget } from './budget.js';
import { Revealed } from './exact-json.js';
import { useOutputs, useUsage } from './queries.js';

const OUTPUTS_PAGE = 100;

function Outputs({ sessionId, outputs }: { sessionId: string; outputs: Output[] }): ReactNode {
  const [shown, setShown] = useState(OUTPUTS_PAGE);
  if (outputs.length === 0)
    return (
      <p className="muted small">
        None yet. Files that the agent writes under <code>out/</code> appear when a turn ends.
      </p>
    );
  return (
    <>
      <ul className="outputs">
        {outputs.slice(0, shown).map(({ path, bytes: size, omitted }) => (
          <li key={path}>
            {omitted ? (
              <span>
                <Revealed text={path} /> <Badge tone="warn">Omitted: too large</Badge>
              </span>
            ) : (
              // A lone surrogate cannot be encoded.
              <a
                href={`/v1/sessions/${sessionId}/outputs/${encodeURIComponent(path.replace(/\p{Cs}/gu, '\ufffd'))}`}
                download
              >
                <Revealed text={path} />
              </a>
            )}
            <span className="muted small">{bytes(size)}</span>
          </li>
        ))}
      </ul>
      {outputs.length > shown && <button onClick={() => setShown(shown + OUTPUTS_PAGE)}>Show more</button>}
    </>
  );
}

/** Beside the conversation, or folded above it in a narrow window. */
export function SidePanel({ session: { id, admission_state: state } }: { session: Session }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const maySetBudget = useMay('admin') && state !== 'closed';
  return (
    <aside className="side" aria-label="Usage and outputs">
      <button className="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        Usage and outputs
      </button>
      <section className="stack" aria-label="Usage">
        <div className="row apart small">
          <h2>Usage</h2>
          {maySetBudget && <BudgetButton sessionId={id} label="Set the budget" className="link" />}
        </div>
        <Loaded query={useUsage(id)}>{(usage) => <UsageAgainstBudget usage={usage} />}</Loaded>
      </section>
      <section className="stack" aria-label="Outputs">
        <h2>Outputs</h2>
        <Loaded query={useOutputs(id)}>{(outputs) => <Outputs sessionId={id} outputs={outputs} />}</Loaded>
      </section>
    </aside>
  );
}
