import type { Role, User } from '@turnlog/sdk';
import type { ReactNode } from 'react';
import { client } from '../client.js';
import { useUsers } from '../parts/catalog.js';
import { Field, FormButton } from '../parts/form.js';
import { Ago } from '../parts/format.js';
import { Badge, Named } from '../parts/labels.js';
import { Loaded } from '../parts/states.js';
import { useIdentity } from '../shell/identity.js';
import { Item, Items, Section } from './layout.js';
import { refreshLists } from './refresh.js';

export function Users(): ReactNode {
  const { id: ownId, user: self } = useIdentity();
  const isOwner = self?.role === 'owner';
  const query = useUsers();
  const mayRemoveOwner = isOwner && (query.data ?? []).filter(({ role }) => role === 'owner').length > 1;

  return (
    <Section
      title="Users"
      about="Owners and admins see and manage everything. Members see their own sessions and their projects’."
      actions={<NewUser mayAddOwner={isOwner} />}
    >
      <Loaded query={query}>
        {(users) => (
          <Items>
            {users.map((user) => (
              <Item
                key={user.id}
                title={
                  <>
                    <Named name={user.name} id={user.id} /> {user.id === ownId && <Badge>You</Badge>}
                  </>
                }
                facts={{
                  Role: user.role,
                  Email: <bdi>{user.email}</bdi>,
                  Added: <Ago time={user.created_at} />,
                }}
                actions={(user.role !== 'owner' || mayRemoveOwner) && <RemoveUser {...user} />}
              />
            ))}
          </Items>
        )}
      </Loaded>
    </Section>
  );
}

function NewUser({ mayAddOwner }: { mayAddOwner: boolean }): ReactNode {
  return (
    <FormButton
      label="New user"
      className="primary"
      submit="Add user"
      action={async ({ name, email, role, password }) => {
        await client.users.create({ name: name!, email: email!, role: role as Role, password: password! });
        await refreshLists('users');
      }}
    >
      <Field label="Name">
        <input name="name" required autoComplete="off" />
      </Field>
      <Field label="Email">
        <input name="email" inputMode="email" required autoComplete="off" />
      </Field>
      <Field label="Role">
        <select name="role">
          <option>member</option>
          <option>admin</option>
          {mayAddOwner && <option>owner</option>}
        </select>
      </Field>
      <Field label="Password" hint="At least 8 characters. Pass it on yourself: no email is sent.">
        <input name="password" type="password" required minLength={8} autoComplete="new-password" />
      </Field>
    </FormButton>
  );
}

function RemoveUser({ id, name }: User): ReactNode {
  return (
    <FormButton
      label="Remove"
      title="Remove this user?"
      className="danger"
      submit="Remove user"
      action={() => client.users.remove(id).then(() => refreshLists('users', 'keys'))}
    >
      <p>
        This ends the logins, personal keys and memberships of <Named name={name} id={id} />. Their sessions
        stay, and so do service keys that they issued.
      </p>
    </FormButton>
  );
}
