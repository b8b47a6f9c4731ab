import { parseS3Url } from '@turnlog/blobs';
import { blobPlaceOf } from '../src/start/open-blobs.js';
import { readStoreSettings } from '../src/start/settings.js';

describe('the blob store', () => {
  const [log, database] = ['postgres://127.0.0.1/log', 'postgres://127.0.0.1/models'];

  it.each([
    [{}, 'file:///data/blobs'],
    [{ TURNLOG_DATABASE_URL: database }, 'file:///data/blobs'],
    [{ TURNLOG_LOG_URL: log, TURNLOG_DATABASE_URL: database }, log],
    [{ TURNLOG_LOG_URL: 'esdb://127.0.0.1', TURNLOG_DATABASE_URL: database }, database],
    [{ TURNLOG_LOG_URL: log, TURNLOG_BLOB_URL: 'FILE:///shared\r' }, 'file:///shared'],
  ])('with %j is %s', (env, url) => {
    expect(blobPlaceOf(readStoreSettings('/data', env))!.url).toBe(url);
  });

  it('takes a prefix however its slashes fall', () => {
    const prefixes = ['s3://b', 's3://b/', 's3://b/x//y%20z/'].map((url) => parseS3Url(url).prefix);
    expect(prefixes).toEqual(['', '', 'x/y z/']);
  });

  it.each([
    ['/hunter2', 'must start with'],
    ['s3://key:hunter2/x@bucket', 'no credentials'],
    ['s3://bucket?secret=hunter2', 'of the form'],
    ['s3:///hunter2', 'of the form'],
    ['s3://bucket/%hunter2', 'of the form'],
    ['s3://bucket?endpoint=hunter2:9000', 'https://'],
    ['file://hunter2/folder', 'file:///folder'],
  ])('is not %s', (url, cause) => {
    const read = () => readStoreSettings('/data', { TURNLOG_BLOB_URL: url });
    expect(read).toThrow(new RegExp(`^TURNLOG_BLOB_URL (?!.*hunter2).*${cause}`));
  });
});
