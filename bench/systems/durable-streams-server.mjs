// With a data folder, it calls fdatasync on the stream's file before it answers any append.
import { DurableStreamTestServer } from '@durable-streams/server';

const server = new DurableStreamTestServer({
  dataDir: process.argv[2],
  host: '127.0.0.1',
  port: 0,
  compression: false,
});
console.log(`listening on ${await server.start()}`);

process.once('SIGTERM', async () => {
  await server.stop();
  process.exit(0);
});
