/** Loaded when needed, so that the other workloads' load generator stays small. */
export const loadSdk = () => import('../dist/libs/sdk/src/index.js');
