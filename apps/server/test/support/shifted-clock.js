// Preloaded into a server as `--import=…/shifted-clock.js?seconds=N`, it sets that process's clock ahead.
const shift = Number(new URL(import.meta.url).searchParams.get('seconds')) * 1000;
const RealDate = Date;
const now = () => RealDate.now() + shift;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, name) => (name === 'now' ? now : target[name]),
});
