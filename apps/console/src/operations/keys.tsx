import type { ApiKey, IssuedApiKey } from '@turnlog/sdk';
import { type ReactNode, useState } from 'react';
import { client } from '../client.js';
import { CopyButton } from '../parts/copy-button.js';
import { useKeys, useNames, useUsers } from '../parts/catalog.js';
import { FormButton } from '../parts/form.js';
import { Ago } from '../parts/format.js';
import { Badge, Named } from '../parts/labels.js';
import { Empty, Loaded } from '../parts/states.js';
import { useIdentity } from '../shell/identity.js';
import { Item, Items, Section } from './layout.js';
import { NewKey } from './new-key.js';
import { refreshLists } from './refresh.js';

export function Keys(): ReactNode {
  const query = useKeys();
  const [issued, setIssued] = useState<IssuedApiKey[]>([]);
  return (
    <Section
      title="API keys"
      about="A key lets a program, a worker or the command line call this server."
      actions={<NewKey onIssued={(key) => setIssued([key, ...issued])} />}
    >
      {issued
        .filter(({ id }) => query.error || query.data?.some((key) => key.id === id))
        .map(({ id, name, key }) => (
          <div key={id} className="notice good stack" role="status">
            <p>
              Copy the key <Named name={name} id={id} /> now. <strong>It is not shown again.</strong>
            </p>
            <pre className="operations-secret">{key}</pre>
            <div className="row operations-end">
              <CopyButton label="Copy key" text={key} />
              <button onClick={() => setIssued(issued.filter((other) => other.id !== id))}>Hide</button>
            </div>
          </div>
        ))}
      <Loaded query={query}>
        {(keys) =>
          keys.length > 0 ? (
            <Items>
              {keys.map((key) => (
                <KeyItem key={key.id} {...key} />
              ))}
            </Items>
          ) : (
            <Empty title="No keys yet">Choose New key to make one.</Empty>
          )
        }
      </Loaded>
    </Section>
  );
}

function KeyItem({ id, name, kind, scopes, user_id, profile_ids, created_at }: ApiKey): ReactNode {
  const nameOf = useNames();
  const holder = useUsers().data?.find((user) => user.id === user_id);
  const mayRevoke = useIdentity().user?.role === 'owner' || holder?.role !== 'owner';
  const revoke = (
    <FormButton
      label="Revoke"
      title="Revoke this key?"
      className="danger"
      submit="Revoke key"
      action={() => client.apiKeys.revoke(id).then(() => refreshLists('keys'))}
    >
      <p>
        Whatever uses <Named name={name} id={id} /> loses its access at once. This cannot be undone.
      </p>
    </FormButton>
  );
  return (
    <Item
      title={
        <>
          <Named name={name} id={id} /> {kind === 'service' && <Badge>Service</Badge>}
        </>
      }
      facts={{
        'Acts as': user_id && <Named name={nameOf(user_id)} id={user_id} />,
        Created: <Ago time={created_at} />,
        Scopes: scopes.join(', '),
        Profiles: profile_ids?.join(', '),
      }}
      actions={mayRevoke && revoke}
    />
  );
}
