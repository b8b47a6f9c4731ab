/** Has no members unless the bytes are a JSON object. */
export function objectIn(json: Buffer): Record<string, unknown> {
  try {
    return { ...JSON.parse(json.toString()) };
  } catch {
    return {};
  }
}
