import { openEsdbLog } from '../../src/index.js';
import { describeEventLogContract } from '../event-log-contract.js';
import { createEsdbLog } from './logs.js';

describeEventLogContract('EsdbLog', async () => {
  const { url, destroy } = await createEsdbLog();
  return { isShared: true, open: () => openEsdbLog(url), destroy };
});
