import { invalidField, type Scope } from '@turnlog/domain';
import { idIn, type Request } from '../http/request.js';

/** Whoever opens or runs sessions needs to know what there is to choose from. It holds no secret. */
export const CATALOG_READERS: readonly Scope[] = ['sessions:read', 'sessions:write', 'worker', 'admin'];

const NAME = /^[A-Za-z0-9][\w.:-]{0,99}$/;

/** The id that a PUT gives to a profile or a repository. */
export function newNameIn(request: Request, parameter: string): string {
  const name = idIn(request, parameter);
  if (!NAME.test(name)) throw invalidField(parameter, `must match ${NAME.source}.`);
  return name;
}
