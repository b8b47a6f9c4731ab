import { execFileSync } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { LogUnavailable, UnusableLog } from '../../src/index.js';
import { newWriter } from '../contract/subject.js';
import { EsdbDouble } from './double.js';
import { EVERYTHING, useOpener } from './support.js';

const open = useOpener();

async function expectOneLine(url: string, kind: unknown, cause: RegExp) {
  const warn = jest.spyOn(console, 'warn');
  const error = await open(url).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(kind);
  expect(error.message.split('\n')).toEqual([expect.stringMatching(cause)]);
  expect(inspect([error, warn.mock.calls], { depth: 10 })).not.toContain('s3cret');
  warn.mockRestore();
}

describe('opening without TLS', () => {
  let double: EsdbDouble;
  beforeEach(async () => {
    double = await EsdbDouble.start();
  });
  afterEach(() => double.down());

  it.each([
    ['esdb://', /must look like/],
    ['esdb://me:s3cret', /must look like/],
    ['esdb://me:a@s3cret@HOST', /must look like/],
    ['esdb://me:12?s3cret@HOST', /must look like/],
    ['esdb://me:s3cret@127.0.0.1:99999', /must look like/],
    ['esdb://me:s3cret@HOST/db', /must look like/],
    ['esdb://me:s3cret%@HOST', /%25/],
    ['esdb://me:s3cret@HOST?streamprefix=a', /"streamprefix", and takes only streamPrefix/],
    ['esdb://me:s3cret@HOST?tlsVerifyCert=false', /"tlsVerifyCert"/],
    ['esdb://me:s3cret@HOST?streamPrefix=a-b', /letters, digits or underscores/],
    ['esdb://me:s3cret@HOST?streamPrefix=', /letters, digits or underscores/],
    ['esdb://me:s3cret@HOST?tls=no', /expected true or false/],
    ['esdb://me:s3cret@HOST?tlsCAFile=missing.pem', /certificate file/],
  ])('refuses %s in one line, without the password', (url, cause) =>
    expectOneLine(url.replace('HOST', double.host), UnusableLog, cause),
  );

  it('names a server that is down', async () => {
    double.down();
    const url = `esdb://me:s3cret@${double.host}?tls=false`;
    await expectOneLine(url, LogUnavailable, RegExp(`at ${double.host}: .*ECONNREFUSED`));
  });

  it('suggests tls=false when the server speaks no TLS', () =>
    expectOneLine(`esdb://me:s3cret@${double.host}`, LogUnavailable, /tls=false/));

  it('uses the plain stream names when there is no prefix', async () => {
    const chunk = newWriter().next();
    await (await open(`esdb://me:s3cret@${double.host}/?tls=false`)).append(chunk);
    const names = double.storage.all.map(({ stream }) => stream).filter((name) => !name.startsWith('$'));
    expect(names).toEqual(['turnlog', chunk.stream]);
  });
});

describe('opening with TLS', () => {
  let folder: string;
  let double: EsdbDouble;
  const urlAs = (login: string) =>
    `esdb://${login}localhost:${double.port}?tlsCAFile=${encodeURIComponent(join(folder, 'cert'))}`;

  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'turnlog-tls-'));
    const request = 'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost';
    execFileSync('openssl', request.split(' '), { cwd: folder, stdio: 'pipe' });
    const [key, cert] = await Promise.all(['key', 'cert'].map((name) => readFile(join(folder, name))));
    double = await EsdbDouble.start({ tls: { key, cert, login: 'me:s3cret@:/' } });
  });
  afterAll(async () => {
    double.down();
    await rm(folder, { recursive: true });
  });

  it('sends the decoded credentials with every call', async () => {
    const log = await open(urlAs('me:s3cret%40:/@'));
    const chunk = newWriter().next();
    await log.append(chunk);
    expect(await log.read(chunk.stream, EVERYTHING)).toEqual(chunk);
  });

  it.each(['me:s3cret@', ''])('refuses the login "%s"', (login) =>
    expectOneLine(urlAs(login), UnusableLog, /denies access/),
  );

  it('refuses a certificate that it has no reason to trust', () =>
    expectOneLine(`esdb://me:s3cret@localhost:${double.port}`, LogUnavailable, /self.signed certificate/));
});
