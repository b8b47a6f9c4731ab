import { describeAppending } from './contract/appending.js';
import { describeFollowing } from './contract/following.js';
import { describeReading } from './contract/reading.js';
import { describeReopening } from './contract/reopening.js';
import { describeSharing } from './contract/sharing.js';
import { type LogStore, Subject } from './contract/subject.js';

/**
 * What every adapter of `EventLog` must do. It assumes no dense positions, and nothing about how
 * `readAll` cuts events into chunks and pages. `createStore` is called before each test.
 * A store that only one process may write says `isShared: false`.
 */
export function describeEventLogContract(
  name: string,
  createStore: () => Promise<LogStore>,
  { isShared = true } = {},
) {
  describe(`${name} as an EventLog`, () => {
    const subject = new Subject();
    beforeEach(async () => subject.setUp(await createStore()));
    afterEach(() => subject.tearDown());

    describeAppending(subject);
    describeReading(subject);
    describeFollowing(subject);
    describeReopening(subject);
    if (isShared) describeSharing(subject);
  });
}
