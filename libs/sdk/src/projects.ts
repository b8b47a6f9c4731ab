import { path } from './path.js';
import { type CallOptions, noBody, type Transport, type WriteOptions } from './transport.js';
import type { LifecycleStatus, Project, ProjectSession, SessionKind } from './wire.js';
import type { Member } from './workspace-wire.js';

export class Projects {
  readonly sessions: ProjectSessions;
  readonly members: ProjectMembers;

  constructor(private readonly transport: Transport) {
    this.sessions = new ProjectSessions(transport);
    this.members = new ProjectMembers(transport);
  }

  /** Never retried: the route takes no `Idempotency-Key`, so a second attempt could make a second project. */
  create(body: { name: string }, { signal }: CallOptions = {}): Promise<Project> {
    return this.transport.jsonOnce({ method: 'POST', path: '/projects', body, signal });
  }

  async *list({ signal }: CallOptions = {}): AsyncGenerator<Project> {
    yield* await this.transport.json<Project[]>({ path: '/projects', signal });
  }

  /** Opens the project's one technical session, or finds it if the repository is the same. */
  bootstrap(
    projectId: string,
    body: { repositoryId: string; profileId?: string },
    { signal }: CallOptions = {},
  ): Promise<{ sessionId: string }> {
    return this.transport.json({
      method: 'POST',
      path: path`/projects/${projectId}/repo-bootstraps`,
      body,
      signal,
    });
  }
}

/** The users and service keys that see a project's sessions. */
export class ProjectMembers {
  constructor(private readonly transport: Transport) {}

  async *list(projectId: string, { signal }: CallOptions = {}): AsyncGenerator<Member> {
    yield* await this.transport.json<Member[]>({ path: path`/projects/${projectId}/members`, signal });
  }

  add(projectId: string, memberId: string, { signal }: CallOptions = {}): Promise<void> {
    return this.transport.json(
      { method: 'PUT', path: path`/projects/${projectId}/members/${memberId}`, signal },
      noBody,
    );
  }

  remove(projectId: string, memberId: string, { signal }: CallOptions = {}): Promise<void> {
    return this.transport.json(
      { method: 'DELETE', path: path`/projects/${projectId}/members/${memberId}`, signal },
      noBody,
    );
  }
}

/** The lifecycle view of sessions. */
export class ProjectSessions {
  constructor(private readonly transport: Transport) {}

  /** Opens a session with no message, in status `created`. */
  create(
    projectId: string,
    body: { kind: SessionKind; name?: string | null },
    options?: WriteOptions,
  ): Promise<ProjectSession> {
    return this.transport.post({ path: path`/projects/${projectId}/sessions`, body }, options);
  }

  get(projectId: string, sessionId: string, { signal }: CallOptions = {}): Promise<ProjectSession> {
    return this.transport.json({ path: path`/projects/${projectId}/sessions/${sessionId}`, signal });
  }

  /** The newest; the technical session only if it is the only one. */
  latest(projectId: string, { signal }: CallOptions = {}): Promise<ProjectSession> {
    return this.transport.json({ path: path`/projects/${projectId}/sessions/latest`, signal });
  }

  /** Oldest first. */
  async *list(projectId: string, { signal }: CallOptions = {}): AsyncGenerator<ProjectSession> {
    yield* await this.transport.json<ProjectSession[]>({
      path: path`/projects/${projectId}/sessions`,
      signal,
    });
  }

  transition(
    projectId: string,
    sessionId: string,
    body: { status: LifecycleStatus; reason?: string },
    options?: WriteOptions,
  ): Promise<ProjectSession> {
    return this.transport.post(
      { path: path`/projects/${projectId}/sessions/${sessionId}/transition`, body },
      options,
    );
  }
}
