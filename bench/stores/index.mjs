// A store is where systems keep their data. Only systems on the same store are compared.
//
//   id, describe()
//   missing              why it cannot run on this machine, if it cannot
//   allocate(dataDir)    gives an empty place for one system:
//     bytes()              what it holds on disk
//     settle(), drop()     optional
import { embedded } from './embedded.mjs';
import { postgres } from './postgres.mjs';

export const stores = [embedded, postgres];
