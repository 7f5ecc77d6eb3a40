export const DIALECTS = ['shell', 'sql', 'redis', 'network'] as const;

export type Dialect = (typeof DIALECTS)[number];
