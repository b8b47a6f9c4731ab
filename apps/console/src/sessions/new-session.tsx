import type { SessionKind } from '@turnlog/sdk';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { client } from '../client.js';
import { Attempts } from '../parts/attempts.js';
import { useProfiles, useProjects, useRepositories } from '../parts/catalog.js';
import { Field, FormButton, optionOf } from '../parts/form.js';

export function NewSession({ projectId = 'default' }: { projectId?: string }): ReactNode {
  const navigate = useNavigate();
  const [attempts] = useState(() => new Attempts());
  const projects = useProjects().data ?? [];
  const profiles = useProfiles().data?.filter(({ blocked }) => !blocked) ?? [];
  const repositories = useRepositories().data ?? [];

  return (
    <FormButton
      label="New session"
      className="primary"
      submit="Start"
      action={async ({ message, kind, ...ids }) => {
        const { session_id } = await attempts.send(
          { ...ids, message: message!, kind: kind as SessionKind },
          (body, options) => client.sessions.create(body, options),
        );
        await navigate(`/sessions/${session_id}`);
      }}
    >
      <Field label="First message">
        <textarea name="message" rows={4} required />
      </Field>
      <Field label="Project">
        <select name="project_id" defaultValue={projectId}>
          {projects.map(optionOf)}
        </select>
      </Field>
      <Field label="Profile">
        <select name="profile_id" defaultValue={profiles.find((profile) => profile.default)?.id}>
          {profiles.map(optionOf)}
        </select>
      </Field>
      {repositories.length > 0 && (
        <Field label="Repository">
          <select name="repository_id">
            <option value="">None</option>
            {repositories.map(({ id, url }) => optionOf({ id, name: url }))}
          </select>
        </Field>
      )}
      <Field label="Kind">
        <select name="kind">
          <option value="criativa">May run tools (criativa)</option>
          <option value="consultiva">Only converses (consultiva)</option>
        </select>
      </Field>
    </FormButton>
  );
}
