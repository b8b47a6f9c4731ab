import { checkRepositoryUrl } from './repository-url.js';

it.each([
  'https://example.com/team/shop.git',
  'https://example.com:8443/team/shop.git',
  'https://example.com/@team/shop.git',
  'ssh://git@example.com:2222/team/shop.git',
  'git://example.com/shop',
  'git@example.com:team/shop.git',
  'example.com:shop.git',
  'file:///srv/shop.git',
  '/srv/my shop.git',
])('takes %s', (url) => expect(checkRepositoryUrl(` ${url} `)).toBe(url));

it.each([
  'https://ann:hunter2@example.com/shop.git',
  'HTTPS://:hunter2@example.com/shop.git',
  'https://hunter2@example.com/shop.git',
  'ssh://git:hunter2@example.com/shop.git',
  'ssh://git%3Ahunter2@example.com/shop.git',
  'https://example.com/shop.git?token=hunter2',
  'https://example.com/shop.git#hunter2',
  'https://ann:12/hunter2@example.com/shop.git',
  'https://ann:443/hunter2@example.com/shop.git',
  'https://ann:/hunter2@example.com/shop.git',
  'https://ann:hunter2/x@example.com/shop.git',
  'https://hunter2/x@example.com/shop.git',
  'https://ann:12\\hunter2@example.com/shop.git',
  'ann:hunter2@example.com:shop.git',
  'https:/ann:hunter2@example.com/shop.git',
])('refuses %s, and does not repeat the secret', (url) =>
  expect(() => checkRepositoryUrl(url)).toThrow(/^url (?!.*hunter2)/),
);

it.each([
  '',
  'shop',
  '../shop',
  '--help',
  'ext::helper',
  'ftp://example.com/shop',
  'ssh://-v/shop',
  'ssh://-v@example.com/shop',
  'ssh://git@-v/shop',
  'ssh://%2dv/shop',
  'https://',
  'https://example.com/a\nb',
])('refuses %j as no address', (url) =>
  expect(() => checkRepositoryUrl(url)).toThrow('url must be an https'),
);
