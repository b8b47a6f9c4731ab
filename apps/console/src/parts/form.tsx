import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { Failure } from './states.js';

/** The fields of a form by name. One that is left empty is undefined. */
export type Values = Record<string, string | undefined>;

interface FormProps {
  submit: string;
  action(values: Values, all: FormData): Promise<unknown>;
  onCancel?(): void;
  isDisabled?: boolean;
  children?: ReactNode;
}

export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <label className="field">
      <span>{label}</span>
      {children}
      {hint && <span className="muted small">{hint}</span>}
    </label>
  );
}

/** An option has no room for a second style, so the id follows in plain text. */
export const optionOf = ({ id, name }: { id: string; name?: string }): ReactNode => (
  <option key={id} value={id}>
    {name && name !== id ? `${name} #${id}` : id}
  </option>
);

/** Sends once at a time, and keeps what was typed if the server refuses it. */
export function Form({ submit, action, onCancel, isDisabled, children }: FormProps): ReactNode {
  const sending = useMutation({
    // What was typed may be a password, which should not linger.
    gcTime: 0,
    mutationFn: (all: FormData) =>
      action(
        Object.fromEntries([...all].map(([name, value]) => [name, (value as string) || undefined])),
        all,
      ),
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!sending.isPending) sending.mutate(new FormData(event.currentTarget));
      }}
    >
      {children}
      <Failure error={sending.error} />
      <div className="row">
        <button className="primary" disabled={isDisabled} aria-busy={sending.isPending}>
          {submit}
        </button>
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}

interface FormButtonProps extends Omit<FormProps, 'onCancel'> {
  label: string;
  /** Of the dialog. The label unless set. */
  title?: string;
  className?: string;
  /** The dialog keeps the words and the action that it opened with, so it acts on what was read. */
  isBound?: boolean;
}

/** A button that opens a form in a dialog, which closes when the action has succeeded. */
export function FormButton({
  label,
  title = label,
  className,
  isBound,
  ...current
}: FormButtonProps): ReactNode {
  const [atOpening, setAtOpening] = useState<FormProps>();
  const isOpen = atOpening !== undefined;
  const { action, ...form } = isBound && isOpen ? atOpening : current;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const close = (): void => dialog.current?.close();
  useEffect(() => {
    if (isOpen) dialog.current!.showModal();
  }, [isOpen]);

  return (
    <>
      <button type="button" className={className} onClick={() => setAtOpening(current)}>
        {label}
      </button>
      {isOpen && (
        <dialog ref={dialog} aria-labelledby={titleId} onClose={() => setAtOpening(undefined)}>
          <div className="stack">
            <h2 id={titleId}>{title}</h2>
            <Form {...form} action={(...values) => action(...values).then(close)} onCancel={close} />
          </div>
        </dialog>
      )}
    </>
  );
}
