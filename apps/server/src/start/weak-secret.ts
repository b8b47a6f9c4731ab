import { validateSync } from 'class-validator';
import { NewPassword } from '../http/fields.js';
import { wrongSetting } from './start-error.js';

class ChosenSecret {
  @NewPassword() text!: string;
}

/** Holds a secret of the owner to the rule for any user's password. The key too, since it opens as much. */
export function refuseIfWeak(source: string, text: string): void {
  const [fault] = validateSync(Object.assign(new ChosenSecret(), { text }));
  if (fault) throw wrongSetting(source, Object.values(fault.constraints!)[0]!);
}
