import type { ReactNode } from 'react';
import { client } from '../client.js';
import icon from '../icon.svg';
import { Field, Form } from '../parts/form.js';
import { changeIdentity } from './identity.js';

export function SignIn(): ReactNode {
  return (
    <main className="sign-in">
      <title>Sign in · Turnlog</title>
      <div className="card">
        <h1 className="brand">
          <img src={icon} alt="" width="28" height="28" />
          Sign in to Turnlog
        </h1>
        <Form
          submit="Sign in"
          action={async ({ email, password }) => {
            await client.auth.login({ email: email!, password: password! });
            await changeIdentity();
          }}
        >
          <Field label="Email">
            <input name="email" inputMode="email" autoComplete="username" required autoFocus />
          </Field>
          <Field label="Password">
            <input name="password" type="password" autoComplete="current-password" required />
          </Field>
        </Form>
        <p className="muted small">
          On a new installation, sign in as <code>owner@localhost</code>. The password is in{' '}
          <code>owner.password</code>, in the server’s data folder.
        </p>
      </div>
    </main>
  );
}
