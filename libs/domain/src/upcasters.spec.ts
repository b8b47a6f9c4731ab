import { create } from '../test/commands.js';
import { decide, evolve, record, UPCASTERS } from './index.js';

const stored = (seq, { type, v, payloadJson }) => ({
  sessionId: 'A',
  seq,
  type,
  v,
  by: 'me',
  turnId: null,
  createdAt: '2027-01-01T00:00:00.000Z',
  payloadBytes: 0,
  payload: JSON.parse(payloadJson),
});
const created = () => evolve(null, stored(1, decide(null, create({}), 0)[0]));
const renamed = (v, payload) =>
  stored(2, { type: 'session.renamed', v, payloadJson: JSON.stringify(payload) });

beforeEach(() =>
  UPCASTERS.set('session.renamed', [({ label }) => ({ name: label }), ({ name }) => ({ title: name })]),
);
afterEach(() => UPCASTERS.delete('session.renamed'));

it.each([
  [1, { label: 'x' }],
  [2, { name: 'x' }],
  [3, { title: 'x' }],
])('folds v%i to the same state', (v, payload) => {
  expect(evolve(created(), renamed(v, payload)).title).toBe('x');
});

it('writes the newest version of that type alone', () => {
  expect([record('session.renamed', { title: 'x' }).v, record('session.paused', {}).v]).toEqual([3, 1]);
});

it.each([4, 0, 1.5, undefined])('refuses v%s', (v) => {
  expect(() => evolve(created(), renamed(v, { title: 'x' }))).toThrow('which this build does not know');
});
