/** From the most to the least specific: where two findings overlap, the earlier category names both. */
export const CREDENTIAL_CATEGORIES = ['private_key', 'jwt', 'cloud_key', 'bearer_token', 'password'] as const;
export const STRUCTURAL_CATEGORIES = ['email', 'uuid', 'ipv6', 'ipv4', 'hostname'] as const;
/** The whole output of a command that a profile names. */
export const WITHHELD_CATEGORY = 'withheld';

export type CredentialCategory = (typeof CREDENTIAL_CATEGORIES)[number];
export type StructuralCategory = (typeof STRUCTURAL_CATEGORIES)[number];
