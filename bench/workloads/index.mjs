// A workload is:
//
//   id, title, targets                       targets by store; see ../targets.mjs
//   runsOn(system)                           optional
//   missing                                  why it cannot run on this machine, if it cannot
//   hasWorkerProcess                         optional: a worker runs beside the server, instead of in it
//   workerArgs(dataDir)                      optional: that worker, if it is not the system's own
//   takesPeersOfOtherStores                  optional: for what no peer does on some store
//   comparesSizes                            optional: its figures are named as in ../sizes.mjs
//   prepare(server, { events, scaled })      optional: writes sessions once for all rounds, gives `fixture`
//   measure(server, { fixture, seconds, scaled })    one round: checks the answers, gives figures by name
//
// `scaled(size)` is a size at this run's --scale.
import { batches, oneConnection, singleAppends } from './appends.mjs';
import { exportAndVerify } from './audit.mjs';
import { besideJobs } from './beside-jobs.mjs';
import { largeFile, manyFiles } from './checkpoints.mjs';
import { longSessionInConsole } from './console.mjs';
import { fanOut } from './fan-out.mjs';
import { idleReaders } from './idle-readers.mjs';
import { longSession } from './long-session.mjs';
import { manyTurns } from './many-turns.mjs';
import { rebuild, rebuildOfTurns } from './rebuild.mjs';
import { replayOfBatches, replayOfSingles } from './replay.mjs';
import { shapes } from './shapes.mjs';
import { starts } from './starts.mjs';
import { everyCommand, everyRoute } from './sweep/index.mjs';
import { teamReads } from './team.mjs';
import { firstEvent, wholeTurns } from './turns.mjs';

export const defaultWorkloads = [
  singleAppends,
  oneConnection,
  batches,
  replayOfBatches,
  replayOfSingles,
  fanOut,
  rebuild,
  rebuildOfTurns,
  exportAndVerify,
  longSession,
  firstEvent,
  wholeTurns,
  teamReads,
];

export const workloads = [
  ...defaultWorkloads,
  manyFiles,
  largeFile,
  besideJobs,
  starts,
  ...shapes,
  idleReaders,
  manyTurns,
  everyRoute,
  everyCommand,
  longSessionInConsole,
];
