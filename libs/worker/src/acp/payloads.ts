import type { ContentBlock } from '@agentclientprotocol/sdk/unstable';
import { MAX_BLOB_BYTES } from '@turnlog/sdk';
import type { AgentTurn, Attachment } from '../agent.js';
import { previewOf } from '../large-results.js';

/** Both leave room, within the server's limits, for the rest of a payload. */
export const MAX_VALUE_BYTES = 500 * 1024;
const MAX_DEPTH = 120;

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Puts a text in a blob, and gives its start. */
export function setAside(turn: AgentTurn, text: string): { text: string; blob: Attachment } {
  return { text: previewOf(text), blob: turn.attach(Buffer.from(text).subarray(0, MAX_BLOB_BYTES)) };
}

/** The object itself if an event can hold it, or else the start of its JSON and a blob with all of it. */
export function fitted(turn: AgentTurn, value: object, maxBytes = MAX_VALUE_BYTES): Record<string, unknown> {
  if (jsonBytes(value) <= maxBytes && !isDeeperThan(MAX_DEPTH, value)) return { ...value };
  const { text, blob } = setAside(turn, JSON.stringify(value));
  return { preview: text, blob };
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeperThan(levels - 1, member));
}

/** What is not text goes to a blob, which the text names. */
export function textOf(turn: AgentTurn, block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `[${block.name}](${block.uri})`;
  const content = block.type === 'resource' ? block.resource : block;
  if ('text' in content) return content.text;
  const bytes = Buffer.from('blob' in content ? content.blob : content.data, 'base64');
  return `[${content.mimeType ?? 'data'} in blob ${turn.attach(bytes.subarray(0, MAX_BLOB_BYTES)).sha256}]`;
}
