import { readFileSync } from 'node:fs';
import { isSupported } from './node-version.js';

it('supports the versions of Node that the package names', () => {
  expect(JSON.parse(readFileSync('package.json', 'utf8')).engines.node).toBe('^20.19 || >=22.12');
  const versions = ['18.20.8', '20.18.3', '20.19.0', '21.7.3', '22.11.0', '22.12.0', '24.0.0'];
  expect(versions.filter(isSupported)).toEqual(['20.19.0', '22.12.0', '24.0.0']);
});
