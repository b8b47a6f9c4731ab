import { readFileSync } from 'node:fs';

const page = readFileSync('docs/guarantees.md', 'utf8');

it('names only tests that exist in the table of guarantees', () => {
  const rows = page.split('\n').filter((line) => line.startsWith('|') && line.includes('.spec.ts'));
  const missing = rows.filter((row) => {
    const [, file, name] = /\]\(\.\.\/(\S+\.spec\.ts)\) +\| (.+?) +\|$/.exec(row);
    return !readFileSync(file, 'utf8').includes(name);
  });
  expect(rows.length).toBeGreaterThan(0);
  expect(missing).toEqual([]);
});
