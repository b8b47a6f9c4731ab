import { type ReactNode, useState } from 'react';
import { client } from '../client.js';
import { Field, Form, type Values } from '../parts/form.js';
import { useIdentity } from '../shell/identity.js';
import { Section } from './layout.js';

export function Password(): ReactNode {
  const { user } = useIdentity();
  const [isChanged, setChanged] = useState(false);

  async function change({ current, next, again }: Values): Promise<void> {
    if (next !== again) throw new Error('The two new passwords differ. Type them again.');
    await client.auth.changePassword({ current_password: current!, new_password: next! });
    setChanged(true);
  }

  return (
    <Section title="Your sign-in" about="A new password ends your other logins. Your keys go on working.">
      {isChanged ? (
        <p className="notice good" role="status">
          Your password is changed.
        </p>
      ) : (
        <div className="card operations-form">
          <Form submit="Change password" action={change}>
            {/* Tells a password manager whose password this is. */}
            <input hidden readOnly autoComplete="username" value={user?.email} />
            <Field label="Current password">
              <input name="current" type="password" required autoComplete="current-password" />
            </Field>
            <Field label="New password" hint="At least 8 characters.">
              <input name="next" type="password" required minLength={8} autoComplete="new-password" />
            </Field>
            <Field label="Repeat it">
              <input name="again" type="password" required autoComplete="new-password" />
            </Field>
          </Form>
        </div>
      )}
    </Section>
  );
}
