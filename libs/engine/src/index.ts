export { Authenticator } from './access/authenticator.js';
export { CreateOwnerCommand, type OwnerSecrets } from './access/create-owner.command.js';
export { GrantAccessCommand } from './access/grant-access.command.js';
export {
  ChangePasswordCommand,
  LOGIN_SECONDS,
  LogInCommand,
  LogOutCommand,
} from './access/logins.command.js';
export { resetOwner } from './access/reset-owner.js';
export { newKey, newSecret } from './access/secrets.js';
export { ExportLogQuery } from './audit/export-log.query.js';
export * from './engine.module.js';
export * from './failures.js';
export { MAX_BLOB_BYTES, ReadLeasedBlobsQuery, StoreBlobsCommand } from './files/leased-blobs.js';
export { ListOutputsQuery, OpenBlobQuery } from './files/outputs.query.js';
export * from './ids.js';
export * from './nodes/database-pact.js';
export * from './nodes/shared-database.js';
export * from './nodes/shared-heartbeats.js';
export type { Idempotency } from './sealing.js';
export { ChangeSessionCommand } from './sessions/change-session.command.js';
export { CommandSpans } from './sessions/command-spans.js';
export { CreateSessionCommand } from './sessions/create-session.command.js';
export { GetSessionQuery } from './sessions/get-session.query.js';
export { ListPendingRequestsQuery } from './sessions/list-pending-requests.query.js';
export { type Append, type Outcome, SessionWriter } from './sessions/session-writer.js';
export { GetEventQuery } from './tails/get-event.query.js';
export { type EventPage, ReadEventsQuery } from './tails/read-events.query.js';
export { StreamEventsQuery } from './tails/stream-events.query.js';
export { AwaitResolutionQuery } from './work/await-resolution.query.js';
export { ClaimSessionsCommand } from './work/claim-sessions.command.js';
export { CountWorkQuery } from './work/count-work.query.js';
export { HeartbeatCommand } from './work/heartbeat.command.js';
export { Heartbeats, LocalHeartbeats } from './work/heartbeats.js';
export { ListWorkersQuery } from './work/list-workers.query.js';
export { NextOrderQuery } from './work/next-order.query.js';
export { ReadHistoryQuery } from './work/read-history.query.js';
export { BootstrapRepositoryCommand } from './workspace/bootstrap-repository.command.js';
export { ChangeWorkspaceCommand } from './workspace/change-workspace.command.js';
export { GetWorkspaceQuery } from './workspace/get-workspace.query.js';
export { GetStorageQuery } from './workspace/storage.js';
