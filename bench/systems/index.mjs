// A system is a Node program that prints `listening on URL`, and the requests that drive it:
//
//   id, store, isPeer
//   isReference       a peer that does not do the same job: its ratio is shown, but decides no target
//   hasState          whether it folds events into a state that `readState` gives
//   args(dataDir)     the arguments of `node`
//   env(storage)      optional, its settings
//   encode(events)    the body of an append
//   api(dataDir)      once it runs:
//     createSession(connection)                      gives `{ id }` and whatever else the system needs
//     append(connection, session, body)              gives the answer, undecoded
//     replay                                         by name, each way to read a whole session:
//                                                    `fetch(connection, session)` is timed,
//                                                    `decode(fetched, session)` gives the events
//     checkAppend(answer, session, before, count)    optional, run outside the timed part
//     readState(connection, session), checkState(answer, session)
//     settle(connection)                             optional, waits for work in the background
import { durableStreamsBytes, durableStreamsJson } from './durable-streams.mjs';
import { emmett } from './emmett.mjs';
import { turnlog, turnlogOnPostgres } from './turnlog.mjs';

export const systems = [turnlog, durableStreamsJson, durableStreamsBytes, turnlogOnPostgres, emmett];
