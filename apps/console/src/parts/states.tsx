import type { UseQueryResult } from '@tanstack/react-query';
import { TurnlogError } from '@turnlog/sdk';
import type { ReactNode } from 'react';

export function Loading(): ReactNode {
  return (
    <p className="state" role="status">
      Loading…
    </p>
  );
}

/** `children` say what to do about it. */
export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="state">
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}

function describe(error: unknown): string {
  if (!(error instanceof TurnlogError)) return error instanceof Error ? error.message : String(error);
  if (error.code === 'CONNECTION_FAILED') return 'The server does not answer. Check that it is running.';
  return error.code === 'FORBIDDEN' ? `${error.message} Ask an admin.` : error.message;
}

/** Shows nothing while there is no error. */
export function Failure({ error, retry }: { error: unknown; retry?: () => unknown }): ReactNode {
  if (!error) return null;
  return (
    <div className="notice bad row apart" role="alert">
      <span>{describe(error)}</span>
      {retry && (
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

interface LoadedProps<Data> {
  query: Pick<UseQueryResult<Data>, 'data' | 'error'> & { refetch(): unknown };
  children(data: Data): ReactNode;
}

/** A query's data. If a refresh fails, the last answer stays, below the error. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  return (
    <>
      <Failure error={error} retry={refetch} />
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
