import { reasonOf } from '@turnlog/log';

/** Why the server will not start, in one line that says what to change. */
export class StartError extends Error {
  constructor(
    message: string,
    readonly exitCode: 1 | 2 = 1,
  ) {
    super(message);
  }
}

export function wrongSetting(name: string, cause: string): StartError {
  return new StartError(`${name} ${cause}`, 2);
}

/** Gives any failure to open a store as one line that names its setting. */
export async function blamingSetting<Result>(name: string, open: () => Promise<Result>): Promise<Result> {
  try {
    return await open();
  } catch (error) {
    throw error instanceof StartError
      ? error
      : new StartError(`${name} cannot be used: ${reasonOf(error).replace(/\s+/g, ' ')}`);
  }
}
