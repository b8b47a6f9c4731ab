// Loaded into a server, so that `localhost` has two addresses whatever the machine's hosts file says.
import dns from 'node:dns/promises';
import { syncBuiltinESMExports } from 'node:module';

dns.lookup = async () => ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 }));
syncBuiltinESMExports();
