/**
 * The name of the built-in connection to the user's local shell. It has its own module so that startup does not load
 * zod before the first prompt.
 */
export const LOCAL_CONNECTION = 'local';
