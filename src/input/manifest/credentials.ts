// Strikes out what looks like a credential, in text that must be shown whole. Patterns cannot find them all: see essence.ts.

const SECRET_KEY =
  /passw|secret|token|credential|connection|(api|app|access|account|private)_?key|headers|^key$|^dsn$/i;
const SECRET_PARAMETER = /\b(\w*(?:password|pwd|token|sig|secret|key))=[^&;\s"']+/gi;
/** A password, or a lone token, before a URL's host. */
const SECRET_IN_URL = /(:\/\/(?:[^\s/:@]*:)?)[^\s/]+(?=@)/g;

export const REDACTED = "REDACTED";

export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key) && !/FromEnv$/.test(key);
}

/** The text with what looks like a credential struck out. All of it is one, if its key says so. */
export function withoutCredentials(key: string, text: string): string {
  if (isSecretKey(key)) return REDACTED;
  return text.replace(SECRET_IN_URL, `$1${REDACTED}`).replace(SECRET_PARAMETER, `$1=${REDACTED}`);
}

/** For text that is only shown, such as a cluster's error: an address loses its parameters too, whatever their names. */
export function withBareAddresses(text: string): string {
  return withoutCredentials("", text.replace(/(:\/\/[^\s?"']*\?)[^\s"']+/g, `$1${REDACTED}`));
}
