import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';

export function CopyButton({ label, text }: { label: string; text: string }): ReactNode {
  // Browsers give no clipboard to a page on plain HTTP, unless it is on this machine.
  const copy = useMutation({ gcTime: 0, mutationFn: async () => navigator.clipboard.writeText(text) });
  return (
    <span className="row">
      <span className="muted small" role="status">
        {copy.isSuccess && 'Copied'}
        {copy.isError && 'The browser refused. Select the text and copy it.'}
      </span>
      <button type="button" onClick={() => copy.mutate()}>
        {label}
      </button>
    </span>
  );
}
