import { TurnlogError } from './error.js';
import { path } from './path.js';
import { noBody, type Transport } from './transport.js';
import { MAX_PACKED_BLOB_BYTES, MAX_PACKED_BLOBS, pack, type PackedBlob, unpack } from './worker-packs.js';

type Pieces = AsyncIterable<Uint8Array>;

/** Where the blobs of one kind are under one lease, and what ends the calls for them. */
interface Place {
  readonly path: string;
  readonly signal: AbortSignal;
}

interface Group<Item, Result> {
  readonly items: Item[];
  readonly result: Promise<Result | undefined>;
}

const IS_HASH = /^[\da-f]{64}$/;

async function* streamOf(content: Uint8Array): Pieces {
  // An upload would wait for ever after an empty piece.
  if (content.length > 0) yield content;
}

async function joined(body: Pieces): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  for await (const piece of body) pieces.push(piece);
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** Makes one request of the calls that come for one place at the same moment. */
class Gatherer<Item, Result> {
  private readonly forming = new WeakMap<AbortSignal, Map<string, Group<Item, Result>>>();

  constructor(private readonly send: (place: Place, items: Item[]) => Promise<Result>) {}

  /** The result for the whole group. Undefined if no other item came, and nothing was sent. */
  join(place: Place, item: Item): Promise<Result | undefined> {
    const groups = this.forming.get(place.signal) ?? new Map<string, Group<Item, Result>>();
    this.forming.set(place.signal, groups);
    let group = groups.get(place.path);
    if (!group || group.items.length === MAX_PACKED_BLOBS) {
      const items: Item[] = [];
      const result = new Promise((resolve) => setTimeout(resolve)).then(() => {
        if (groups.get(place.path)?.items === items) groups.delete(place.path);
        return items.length > 1 ? this.send(place, items) : undefined;
      });
      groups.set(place.path, (group = { items, result }));
    }
    group.items.push(item);
    return group.result;
  }
}

/** Carries small blobs in packs, and by its own route any blob that a pack did not carry. */
export class BlobCarrier {
  private readonly uploads = new Gatherer<PackedBlob, boolean>((place, blobs) => this.putPack(place, blobs));
  private readonly downloads = new Gatherer<string, Map<string, Uint8Array>>((place, hashes) =>
    this.getPack(place, hashes),
  );

  constructor(
    private readonly transport: Transport,
    private readonly uploadTransport: Transport,
  ) {}

  async put(place: Place, sha256: string, bytes: number, body: Pieces): Promise<void> {
    if (bytes <= MAX_PACKED_BLOB_BYTES && IS_HASH.test(sha256)) {
      const content = await joined(body);
      if (content.length === bytes && (await this.uploads.join(place, [sha256, content]))) return;
      body = streamOf(content);
    }
    await this.uploadTransport.jsonOnce(
      { ...ownRoute(place, sha256), method: 'PUT', upload: { bytes, body } },
      noBody,
    );
  }

  async get(place: Place, sha256: string): Promise<Pieces> {
    const content = IS_HASH.test(sha256) && (await this.downloads.join(place, sha256))?.get(sha256);
    return content ? streamOf(content) : this.transport.download(ownRoute(place, sha256));
  }

  /** False if a blob was wrong. Each is then sent alone, so that only that one fails. */
  private async putPack(place: Place, blobs: PackedBlob[]): Promise<boolean> {
    const packed = pack(blobs);
    const upload = { bytes: packed.length, body: streamOf(packed) };
    try {
      await this.uploadTransport.jsonOnce({ ...place, method: 'POST', upload }, noBody);
      return true;
    } catch (error) {
      if (error instanceof TurnlogError && error.code === 'BLOB_MISMATCH') return false;
      throw error;
    }
  }

  private async getPack({ path, signal }: Place, hashes: string[]): Promise<Map<string, Uint8Array>> {
    const answer = this.transport.download({
      method: 'POST',
      path: `${path}/reads`,
      body: { hashes },
      signal,
    });
    return new Map(unpack(await joined(answer)));
  }
}

function ownRoute(place: Place, sha256: string): Place {
  return { ...place, path: place.path + path`/${sha256}` };
}
