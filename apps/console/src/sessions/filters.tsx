import type { SessionFilter } from '@turnlog/sdk';
import { type ReactNode, useEffect, useRef } from 'react';
import { useAgents, useProfiles, useProjects } from '../parts/catalog.js';
import { optionOf } from '../parts/form.js';
import { useUrlState } from '../parts/url-state.js';

const STATES: Record<string, [label: string, filter: SessionFilter]> = {
  needs_input: ['Needs input', { status: 'needs_input' }],
  running: ['Running', { status: 'running' }],
  queued: ['Queued', { status: 'queued' }],
  idle: ['Idle', { status: 'idle' }],
  failed: ['Failed', { status: 'failed' }],
  paused: ['Paused', { admission_state: 'paused' }],
  stopped: ['Stopped', { admission_state: 'stopped' }],
  recovery_required: ['Needs recovery', { admission_state: 'recovery_required' }],
  closed: ['Closed', { admission_state: 'closed' }],
};

export function useFilter(): SessionFilter {
  return {
    q: useUrlState('q')[0]?.trim() || undefined,
    project_id: useUrlState('project')[0],
    profile_id: useUrlState('profile')[0],
    agent_id: useUrlState('agent')[0],
    ...STATES[useUrlState('state')[0] ?? '']?.[1],
  };
}

function Choice({
  name,
  label,
  all,
  children,
}: {
  name: string;
  label: string;
  all: string;
  children: ReactNode;
}): ReactNode {
  const [value = '', setValue] = useUrlState(name);
  return (
    <select aria-label={label} value={value} onChange={({ target }) => setValue(target.value)}>
      <option value="">{all}</option>
      {children}
    </select>
  );
}

function Search(): ReactNode {
  const [text = '', setText] = useUrlState('q');
  const input = useRef<HTMLInputElement>(null);
  // The address follows the field a moment later, so it must not overwrite what is being typed.
  useEffect(() => {
    if (document.activeElement !== input.current) input.current!.value = text;
  }, [text]);
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search titles"
      placeholder="Search titles"
      maxLength={200}
      onChange={({ target }) => setText(target.value)}
    />
  );
}

export function Filters(): ReactNode {
  const agents = useAgents().data ?? [];
  return (
    <div className="filters" role="search">
      <Search />
      <Choice name="project" label="Project" all="All projects">
        {useProjects().data?.map(optionOf)}
      </Choice>
      <Choice name="state" label="State" all="Any state">
        {Object.entries(STATES).map(([value, [label]]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </Choice>
      <Choice name="profile" label="Profile" all="All profiles">
        {useProfiles().data?.map(optionOf)}
      </Choice>
      {agents.length > 0 && (
        <Choice name="agent" label="Agent" all="All agents">
          {agents.map(optionOf)}
        </Choice>
      )}
    </div>
  );
}
