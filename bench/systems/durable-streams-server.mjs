// With its file-backed store, it calls fdatasync on the stream's file before it answers any append.
import { DurableStreamTestServer, FileBackedStreamStore } from '@durable-streams/server';

const server = new DurableStreamTestServer({
  host: '127.0.0.1',
  port: 0,
  compression: false,
});
// It keeps 100 files open by default, and fails an append whose file it closes to make room for another.
server.store = new FileBackedStreamStore({ dataDir: process.argv[2], maxFileHandles: 16_000 });
console.log(`listening on ${await server.start()}`);

process.once('SIGTERM', async () => {
  await server.stop();
  process.exit(0);
});
