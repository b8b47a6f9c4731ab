export * from './blob-store.js';
export * from './disk-blobs.js';
