/** Compiles only while the SDK, which imports nothing, has exactly the domain's refusal codes. */
import type { RefusalCode } from '@turnlog/domain';
import type * as Wire from '@turnlog/sdk';

type None<Codes extends never> = Codes;

export type CodesToAddToTheSdk = None<Exclude<RefusalCode, Wire.RefusalCode>>;
export type CodesToDropFromTheSdk = None<Exclude<Wire.RefusalCode, RefusalCode>>;
