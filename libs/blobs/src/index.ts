export * from './blob-store.js';
export * from './disk-blobs.js';
export * from './postgres-blobs.js';
export * from './postgres-tables.js';
export * from './s3-blobs.js';
export * from './s3-url.js';
export * from './manifest.js';
