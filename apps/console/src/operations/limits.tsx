import { useQuery } from '@tanstack/react-query';
import type { InstallationUsage, Limits as Values } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { client } from '../client.js';
import { Field, FormButton } from '../parts/form.js';
import { Ago, bytes } from '../parts/format.js';
import { Badge } from '../parts/labels.js';
import { Loaded } from '../parts/states.js';
import { useIdentity, useMay } from '../shell/identity.js';
import { Item, Items, Section } from './layout.js';
import { type Limit, LIMITS } from './limit-table.js';
import { Progress } from './progress.js';
import { refreshLists } from './refresh.js';

export function Limits(): ReactNode {
  const isOwner = useIdentity().user?.role === 'owner';
  const isAdmin = useMay('admin');
  const query = useQuery({
    queryKey: ['limits'],
    queryFn: ({ signal }): Promise<{ limits: Partial<Values>; usage?: InstallationUsage }> =>
      isOwner ? client.limits.get({}, { signal }) : client.limits.get({ scope: 'me' }, { signal }),
  });

  return (
    <Loaded query={query}>
      {({ limits, usage }) => (
        <>
          <Section title="Limits" about="A session takes its limits when it is created, and keeps them.">
            <Items>
              {LIMITS.map((limit) => {
                const value = limits[limit.name];
                if (value === undefined)
                  return isAdmin && <LimitItem key={limit.name} {...limit} mayChange />;
                return (
                  <LimitItem key={limit.name} {...limit} value={String(value ?? '')} mayChange={isAdmin} />
                );
              })}
            </Items>
          </Section>
          {usage && <Storage {...usage} limit={limits.storage_limit_bytes} />}
        </>
      )}
    </Loaded>
  );
}

/** `value` is empty for no limit, and absent for one that an admin may set but not read. */
function LimitItem({
  value,
  mayChange,
  ...limit
}: Limit & { value?: string; mayChange: boolean }): ReactNode {
  const isMoney = limit.name === 'session_cost_limit_usd';
  const change = (
    <FormButton
      label="Change"
      title={limit.label}
      submit="Save"
      action={async ({ typed }) => {
        await client.limits.set({
          [limit.name]: typed === undefined ? null : isMoney ? typed : Number(typed),
        });
        await refreshLists('limits');
      }}
    >
      <Field label={limit.unit} hint={limit.canBeLifted ? 'Leave it empty for no limit.' : undefined}>
        <input
          name="typed"
          defaultValue={value}
          required={!limit.canBeLifted}
          {...(isMoney ? { inputMode: 'decimal' } : { type: 'number', min: limit.canBeLifted ? 0 : 1 })}
        />
      </Field>
    </FormButton>
  );
  const shown = value === undefined ? 'shown to owners only' : value ? limit.show(value) : 'no limit';
  return (
    <Item
      title={`${limit.label}: ${shown}`}
      facts={{ 'At the limit': limit.effect }}
      actions={mayChange && change}
    />
  );
}

function Storage({ storage, outputs, limit }: InstallationUsage & { limit?: number | null }): ReactNode {
  return (
    <Section
      title="Storage"
      about="Messages count against the storage limit. Outputs are counted, and never limited."
    >
      <Items>
        <Item
          title={`Messages: ${bytes(storage.used_bytes)}`}
          facts={{ Limit: limit == null ? 'none' : bytes(limit) }}
        >
          {limit != null && <Progress label="Storage used" share={limit ? storage.used_bytes / limit : 1} />}
        </Item>
        <Item
          title={
            <>
              Outputs: {bytes(outputs.used_bytes)}{' '}
              {!outputs.complete && <Badge tone="warn">Incomplete</Badge>}
            </>
          }
          facts={{
            'Last changed': outputs.updated_at ? <Ago time={outputs.updated_at} /> : 'never',
            'Not counted': outputs.complete ? null : 'checkpoints that recorded no list of outputs',
          }}
        />
      </Items>
    </Section>
  );
}
