import { useSearchParams } from 'react-router';

/** One parameter of the address, so that a filtered view can be reloaded and shared. */
export function useUrlState(name: string): [string | undefined, (value: string | undefined) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value: string | undefined): void => {
    // From the address itself, since a delayed call must not undo a change made meanwhile.
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true });
  };
  return [params.get(name) || undefined, set];
}
