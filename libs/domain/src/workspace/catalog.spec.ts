import { block, catalogAfter, profile, repository, unblock, workspaceAfter } from '../../test/catalogs.js';
import { SYSTEM } from './access.js';
import { decideWorkspace } from './decide.js';

const FAMILY = [
  profile('root', { model: 'small', auto_allow_tools: ['Read', 'Grep'], idle_timeout_seconds: 60 }),
  profile('middle', { base_id: 'root', model: 'large' }),
  profile('leaf', { base_id: 'middle', request_timeout_seconds: 5 }),
  repository('shop', 'main'),
];
const decided = (command) => decideWorkspace(workspaceAfter(...FAMILY), command, SYSTEM);

describe('a profile', () => {
  it('takes each setting from the nearest base that has it', () =>
    expect(catalogAfter(...FAMILY).setupOf('leaf', null).profile).toEqual({
      model: 'large',
      auto_allow_tools: ['Grep', 'Read'],
      request_timeout_seconds: 5,
      idle_timeout_seconds: 60,
    }));

  it("takes back its base's tools with an empty list", () =>
    expect(
      catalogAfter(...FAMILY, profile('strict', { base_id: 'root', auto_allow_tools: [] })).setupOf(
        'strict',
        null,
      ).profile.auto_allow_tools,
    ).toEqual([]));

  it.each(['root', 'middle', 'leaf'])('cannot close a circle of bases through %s', (base_id) =>
    expect(decided(profile('root', { base_id }))).toMatchObject({
      status: 400,
      message: expect.stringContaining('base_id'),
    }),
  );

  it('needs its base to exist', () =>
    expect(decided(profile('new', { base_id: 'none' }))).toMatchObject({ code: 'NOT_FOUND' }));
});

it.each([...FAMILY, unblock('root')])('records nothing for a $type that changes nothing', (command) =>
  expect(decided(command)).toEqual([]),
);

describe('a session on leaf and shop', () => {
  const taken = {
    profileId: 'leaf',
    repositoryId: 'shop',
    setup: catalogAfter(...FAMILY).setupOf('leaf', 'shop'),
  };

  it.each([
    ['a block two bases up', [block('root')], 'root', null],
    ['its own block and that of a base', [block('root'), block('leaf')], 'leaf', null],
    ['a block that outlasts new settings', [block('root'), profile('root')], 'root', 'profile'],
    ['a block elsewhere', [profile('child', { base_id: 'leaf' }), block('child')], null, null],
    ['a setting that it inherits', [profile('middle', { base_id: 'root', model: 'huge' })], null, 'profile'],
    [
      'an overridden setting, and tools in another order',
      [
        profile('root', {
          model: 'tiny',
          auto_allow_tools: ['Grep', 'Read', 'Grep'],
          idle_timeout_seconds: 60,
        }),
      ],
      null,
      null,
    ],
    ['another ref', [repository('shop', 'next')], null, 'repository'],
    ['a ref put back', [repository('shop', 'next'), repository('shop', 'main')], null, null],
  ])('after %s', (_, changes, blocked_by, mismatch) =>
    expect(catalogAfter(...FAMILY, ...changes).standingOf(taken)).toMatchObject({ blocked_by, mismatch }),
  );
});
