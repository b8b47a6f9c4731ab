import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findConnection } from './connection.js';

let data: string;
const write = (name: string, text: string) => writeFileSync(join(data, name), text);

beforeEach(() => {
  data = mkdtempSync(join(tmpdir(), 'turnlog-'));
  write('owner.key', 'local\n');
});
afterEach(() => rmSync(data, { recursive: true }));

describe('finding the server and the key', () => {
  it("uses the folder's server.url, else the default", () => {
    expect(findConnection({}, data)).toMatchObject({ url: 'http://127.0.0.1:3000', key: 'local' });
    write('server.url', 'http://127.0.0.1:4100\n');
    expect(findConnection({}, data).url).toBe('http://127.0.0.1:4100');
  });

  it('prefers --data to TURNLOG_DATA', () => {
    expect(findConnection({ TURNLOG_DATA: data }).key).toBe('local');
    expect(findConnection({ TURNLOG_DATA: join(data, 'other') }, data).key).toBe('local');
  });

  it('reads TURNLOG_DATA as the server does, without the carriage return of a Windows env file', () => {
    expect(findConnection({ TURNLOG_DATA: `${data}\r` }).key).toBe('local');
  });

  it('prefers the environment to the folder, unless it is empty', () => {
    const env = { TURNLOG_URL: 'https://turnlog.example', TURNLOG_KEY: 'given\r' };
    expect(findConnection(env, data)).toEqual({
      url: env.TURNLOG_URL,
      key: 'given',
      keySource: 'TURNLOG_KEY',
    });
    expect(findConnection({ TURNLOG_URL: '', TURNLOG_KEY: '' }, data)).toEqual(findConnection({}, data));
  });

  it.each(['\ufefflocal', 'local\r\n', '\ufeff\r\n\r\n local \r\n\r\n'])('reads the key file %j', (text) => {
    write('owner.key', text);
    expect(findConnection({}, data).key).toBe('local');
  });

  it.each(['http://localhost:1', 'http://127.0.0.2:1', 'http://[::1]:1'])(
    'offers the owner key to %s',
    (url) => expect(findConnection({ TURNLOG_URL: url }, data).key).toBe('local'),
  );

  it.each([
    'https://turnlog.example',
    'http://127.0.0.1.example',
    'http://localhost@turnlog.example',
    'http://192.0.2.1',
  ])('keeps the owner key from %s', (url) =>
    expect(() => findConnection({ TURNLOG_URL: url }, data)).toThrow('Set TURNLOG_KEY'),
  );

  it.each(['localhost:3000', '127.0.0.1:3000', 'http://'])('names TURNLOG_URL when it is %s', (url) =>
    expect(() => findConnection({ TURNLOG_URL: url }, data)).toThrow('TURNLOG_URL must be'),
  );
});
