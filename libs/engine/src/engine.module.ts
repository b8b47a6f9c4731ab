import { type DynamicModule, Module } from '@nestjs/common';
import { CqrsModule } from '@nestjs/cqrs';
import { BlobStore } from '@turnlog/blobs';
import { EventLog } from '@turnlog/log';
import {
  GetReceiptHandler,
  ListSessionsHandler,
  ListTurnsHandler,
  ReadModels,
  SumUsageHandler,
} from '@turnlog/projections';
import { Authenticator } from './access/authenticator.js';
import { ChangePasswordHandler } from './access/change-password.command.js';
import { CreateOwnerHandler } from './access/create-owner.command.js';
import { GrantAccessHandler } from './access/grant-access.command.js';
import { LogInHandler } from './access/log-in.command.js';
import { LogOutHandler } from './access/log-out.command.js';
import { PasswordChecker } from './access/password-checker.js';
import { ExportLogHandler } from './audit/export-log.query.js';
import { CheckpointStore } from './files/checkpoint-store.js';
import { ReadLeasedBlobsHandler, StoreBlobsHandler } from './files/leased-blobs.js';
import { ListOutputsHandler, OpenBlobHandler } from './files/outputs.query.js';
import { Pruner } from './files/pruner.js';
import { LogWatcher } from './nodes/log-watcher.js';
import { ChangeSessionHandler } from './sessions/change-session.command.js';
import { CommandSpans } from './sessions/command-spans.js';
import { CreateSessionHandler } from './sessions/create-session.command.js';
import { GetSessionHandler } from './sessions/get-session.query.js';
import { ListPendingRequestsHandler } from './sessions/list-pending-requests.query.js';
import { SessionCache } from './sessions/session-cache.js';
import { SessionWriter } from './sessions/session-writer.js';
import { GetEventHandler } from './tails/get-event.query.js';
import { LiveTails } from './tails/live-tails.js';
import { ReadEventsHandler } from './tails/read-events.query.js';
import { StreamEventsHandler } from './tails/stream-events.query.js';
import { AwaitResolutionHandler } from './work/await-resolution.query.js';
import { ClaimSessionsHandler } from './work/claim-sessions.command.js';
import { CountWorkHandler } from './work/count-work.query.js';
import { DispatchSaga, OfferSessionHandler } from './work/dispatch.saga.js';
import { HeartbeatHandler } from './work/heartbeat.command.js';
import { Heartbeats } from './work/heartbeats.js';
import { TimersSaga } from './work/timers.saga.js';
import { ListWorkersHandler } from './work/list-workers.query.js';
import { NextOrderHandler } from './work/next-order.query.js';
import { ReadHistoryHandler } from './work/read-history.query.js';
import { WaitingClaims } from './work/waiting-claims.js';
import { WorkerRoll } from './work/worker-roll.js';
import { BootstrapRepositoryHandler } from './workspace/bootstrap-repository.command.js';
import { CatalogFollower } from './workspace/catalog-follower.js';
import { ChangeWorkspaceHandler } from './workspace/change-workspace.command.js';
import { GetWorkspaceHandler } from './workspace/get-workspace.query.js';
import { GetStorageHandler, Storage } from './workspace/storage.js';
import { WorkspaceStore } from './workspace/workspace-store.js';

/** Open stores. Whoever opened them closes them. */
export interface Stores {
  readonly log: EventLog;
  readonly blobs: BlobStore;
  readonly readModels: ReadModels;
  readonly heartbeats: Heartbeats;
}

const services = [
  SessionCache,
  SessionWriter,
  CommandSpans,
  LiveTails,
  LogWatcher,
  WaitingClaims,
  WorkerRoll,
  WorkspaceStore,
  Authenticator,
  PasswordChecker,
  CatalogFollower,
  Storage,
  CheckpointStore,
  Pruner,
];
const sagas = [DispatchSaga, TimersSaga];
const commandHandlers = [
  BootstrapRepositoryHandler,
  ChangePasswordHandler,
  ChangeSessionHandler,
  ChangeWorkspaceHandler,
  ClaimSessionsHandler,
  CreateOwnerHandler,
  CreateSessionHandler,
  GrantAccessHandler,
  HeartbeatHandler,
  LogInHandler,
  LogOutHandler,
  OfferSessionHandler,
  StoreBlobsHandler,
];
const queryHandlers = [
  AwaitResolutionHandler,
  CountWorkHandler,
  ExportLogHandler,
  GetEventHandler,
  GetReceiptHandler,
  GetSessionHandler,
  GetStorageHandler,
  GetWorkspaceHandler,
  ListOutputsHandler,
  ListPendingRequestsHandler,
  ListSessionsHandler,
  ListTurnsHandler,
  ListWorkersHandler,
  NextOrderHandler,
  OpenBlobHandler,
  ReadLeasedBlobsHandler,
  ReadEventsHandler,
  ReadHistoryHandler,
  StreamEventsHandler,
  SumUsageHandler,
];

@Module({})
export class EngineModule {
  static on({ log, blobs, readModels, heartbeats }: Stores): DynamicModule {
    const stores = [
      { provide: EventLog, useValue: log },
      { provide: BlobStore, useValue: blobs },
      { provide: ReadModels, useValue: readModels },
      { provide: Heartbeats, useValue: heartbeats },
    ];
    return {
      module: EngineModule,
      imports: [CqrsModule.forRoot()],
      providers: [...stores, ...services, ...sagas, ...commandHandlers, ...queryHandlers],
      exports: [...stores, Authenticator, SessionWriter],
    };
  }
}
