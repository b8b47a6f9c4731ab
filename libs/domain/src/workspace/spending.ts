/** Prices and limits. Neither reaches back: a cost is recorded when reported, and a session keeps its limits. */
import type { Decision } from '../event.js';
import { notFound } from '../refusal.js';
import type { Price } from '../session/usage.js';
import { type Limits, workspaceEvent } from './events.js';
import type { Appliers, Workspace } from './state.js';

export interface SetPrice {
  readonly type: 'setPrice';
  readonly model: string;
  /** Null leaves the model without one. */
  readonly price: Price | null;
}

export interface SetLimits {
  readonly type: 'setLimits';
  readonly limits: Partial<Limits>;
}

export function setPrice({ prices }: Workspace, { model, price }: SetPrice): Decision {
  if (price) return [workspaceEvent('price.set', { model, price })];
  return prices.has(model)
    ? [workspaceEvent('price.removed', { model })]
    : notFound('A price for model', model);
}

export function setLimits(workspace: Workspace, { limits }: SetLimits): Decision {
  const changed = Object.entries(limits).filter(
    ([name, value]) => value !== undefined && value !== workspace.limits[name as keyof Limits],
  );
  return changed.length === 0 ? [] : [workspaceEvent('limits.set', Object.fromEntries(changed))];
}

export const spendingAppliers: Appliers<'price.set' | 'price.removed' | 'limits.set'> = {
  'price.set': ({ prices }, { model, price }) => prices.set(model, price),
  'price.removed': ({ prices }, { model }) => prices.delete(model),
  'limits.set': (workspace, limits) => (workspace.limits = { ...workspace.limits, ...limits }),
};
