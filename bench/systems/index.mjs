// A system is a Node program that prints `listening on URL`, and the requests that drive it:
//
//   id, store, isPeer
//   isReference       a peer that does not do the same job: its ratio is shown, but decides no target
//   hasState          whether it folds events into a state that `readState` gives
//   isLive            whether it sends events over SSE, as `live` describes
//   takesKeys         whether it stores a repeated append once, as `appendOnce` describes
//   maxSessions       optional, the most that it can hold
//   canRebuild        whether it rebuilds its read models from its log, as `rebuild` describes
//   command           optional, the program of its command line
//   args(dataDir, { hasWorkerProcess })    the arguments of `node`
//   workerArgs(dataDir)                    optional, those of a worker with the fake agent
//   env(storage)      optional, its settings
//   openLog(dataDir, storage)              optional, its log, to be written while it is stopped
//   encode(events)    the body of an append
//   api(dataDir)      once it runs:
//     createSession(connection)                      gives `{ id }` and whatever else the system needs
//     append(connection, session, body)              gives the answer, undecoded
//     replay                                         by name, each way to read a whole session:
//                                                    `fetch(connection, session)` is timed,
//                                                    `decode(fetched, session)` gives the events
//     live                                           `request(session)` opens an SSE stream from the start,
//                                                    `decode(frames, session)` gives the events
//     createWithMessage(connection, message), sendMessage(connection, session, message)    with a worker
//     call(connection, method, path, status, body), getAs(connection, token, path)      with `openLog`
//     key, headers                                   with `openLog`: the owner's
//     appendOnce(connection, session, body, number, isRepeat)    an append with an idempotency key
//     countAfter(answer, session, size)              optional, the session's appended events by that answer
//     readState(connection, session), checkState(answer, session)
//     rebuild(connection)                            waits until new read models serve
//     settle(connection)                             optional, waits for work in the background
import { durableStreamsBytes, durableStreamsJson } from './durable-streams.mjs';
import { emmett } from './emmett.mjs';
import { turnlog, turnlogOnPostgres } from './turnlog.mjs';

export const systems = [turnlog, durableStreamsJson, durableStreamsBytes, turnlogOnPostgres, emmett];
