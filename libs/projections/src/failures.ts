import { Prisma } from './generated/sqlite/client.js';

/** Whether the database behind the read models failed, as opposed to the code that asked it. */
export function isReadModelFailure(error: unknown): boolean {
  return (
    error instanceof Prisma.PrismaClientKnownRequestError ||
    error instanceof Prisma.PrismaClientUnknownRequestError ||
    error instanceof Prisma.PrismaClientInitializationError ||
    (error instanceof Error && error.name === 'DriverAdapterError')
  );
}
