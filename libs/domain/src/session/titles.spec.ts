import { create, rename } from '../../test/commands.js';
import { given } from '../../test/given.js';
import { fitsTitle } from './titles.js';

const FAMILY = '👨‍👩‍👧‍👦';
const titleOf = (message: string, title?: string) => given(create({ message, title })).session.title;

describe('titles', () => {
  it('come from the first message, on one line', () =>
    expect(titleOf('  fix\n\tthe   build ')).toBe('fix the build'));

  it('come from the message only when none is given', () => {
    expect(titleOf('message', ' title ')).toBe('title');
    expect(titleOf('message', '  ')).toBe('message');
  });

  it.each(['x', '語', 'e\u0301', FAMILY])('hold 80 of %s, and are cut between characters', (character) => {
    expect(titleOf(character.repeat(81))).toBe(character.repeat(80));
    expect(fitsTitle(character.repeat(80))).toBe(true);
    expect(fitsTitle(character.repeat(81))).toBe(false);
  });

  it('stay bounded when one character carries endless marks', () => {
    const text = 'ok e' + '\u0301'.repeat(100_000);
    expect(fitsTitle(text)).toBe(false);
    expect(titleOf(text)?.trim()).toBe('ok');
  });

  it('change without moving the revision', () => {
    const session = given(create()).when(rename(' new ')).thenRecorded('session.renamed');
    expect(session).toMatchObject({ title: 'new', revision: 0 });
  });

  it.each([null, '', ' \n'])('are cleared by %j', (blank) => {
    given(create({ title: 'old' }))
      .when(rename(blank))
      .thenRecorded({ payload: { title: null } });
  });

  it('record nothing when they do not change', () =>
    given(create({ title: 'same' }))
      .when(rename('same '))
      .thenNothing());
});
