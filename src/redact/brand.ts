declare const redactedBrand: unique symbol;

/** Text that has been through the redactor, or was written in opspilot's own source. */
export type Redacted = string & { readonly [redactedBrand]: true };

/** The one unchecked cast. Nothing outside this directory may import it. */
export const castToRedacted = (text: string) => text as Redacted;
