export const SIZES = ['small', 'large'];

/** Names the figure of something that is timed at both sizes. */
export const figureAt = (name, size) => `${name}, ${size}, ms`;
