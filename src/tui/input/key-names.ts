const CONTROL_KEY_NAMES: Record<string, string> = {
  '\r': 'enter',
  '\t': 'tab',
  '\x1b': 'escape',
  '\x7f': 'backspace',
  '\b': 'backspace',
  ' ': 'space',
  '\0': 'ctrl-space',
};
const KEY_NAMES_BY_FINAL_BYTE: Record<string, string> = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  H: 'home',
  F: 'end',
  M: 'enter',
  P: 'f1',
  Q: 'f2',
  R: 'f3',
  S: 'f4',
  Z: 'shift-tab',
};
const KEY_NAMES_BY_NUMBER: Record<string, string> = {
  ...Object.fromEntries(
    ['home', 'insert', 'delete', 'end', 'pageup', 'pagedown', 'home', 'end'].map((name, index) => [index + 1, name]),
  ),
  ...Object.fromEntries(
    [11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24].map((number, index) => [number, `f${index + 1}`]),
  ),
};

const KNOWN_KEY_NAMES = new Set([
  ...Object.values(CONTROL_KEY_NAMES),
  ...Object.values(KEY_NAMES_BY_FINAL_BYTE),
  ...Object.values(KEY_NAMES_BY_NUMBER),
]);

function addModifiers(name: string, parameter: string | undefined): string {
  const modifierBits = Number(parameter ?? 1) - 1;
  const hasShift = modifierBits & 1 && name.length > 1;
  return `${modifierBits & 4 ? 'ctrl-' : ''}${modifierBits & 2 ? 'alt-' : ''}${hasShift ? 'shift-' : ''}${name}`;
}

/**
 * Returns a name such as `a`, `ctrl-g`, `alt-b`, `ctrl-left` or `pageup`, or an empty string for an unknown sequence.
 */
export function getKeyName(raw: string): string {
  if (raw in CONTROL_KEY_NAMES) return CONTROL_KEY_NAMES[raw] as string;
  if (raw[0] !== '\x1b') return raw < ' ' ? `ctrl-${String.fromCharCode(raw.charCodeAt(0) + 64).toLowerCase()}` : raw;
  const [, parameters, finalByte = ''] = /^\x1b[[O]([\d;]*)([~A-Zu])$/.exec(raw) ?? [];
  if (parameters === undefined)
    return [...raw].length === 2 || raw[1] === '\x1b' ? `alt-${getKeyName(raw.slice(1))}` : '';
  const [first = '', second, third] = parameters.split(';');
  // xterm's modifyOtherKeys, and its CSI u form.
  const codePoint = Number(finalByte === 'u' ? first : first === '27' ? third : undefined);
  if (codePoint > 0 && codePoint <= 0x10ffff) return addModifiers(getKeyName(String.fromCodePoint(codePoint)), second);
  const name = finalByte === '~' ? KEY_NAMES_BY_NUMBER[first] : KEY_NAMES_BY_FINAL_BYTE[finalByte];
  return name ? addModifiers(name, second) : '';
}

/** Parses a `keySpec` such as `Ctrl-G`, `C-g`, `ctrl+g`, `^G` or `PageUp`. Returns undefined if it is invalid. */
export function parseKey(keySpec: string): string | undefined {
  const [, prefix = '', key = ''] = /^((?:\^|(?:ctrl|control|c|alt|meta|m)[-+ ])*)(.+)$/i.exec(keySpec.trim()) ?? [];
  const hasCtrl = /\^|(^|[-+ ])c/i.test(prefix);
  const hasAlt = /alt|m/i.test(prefix);
  const name = [...key].length === 1 && !hasCtrl ? key : key.toLowerCase().replace(/^esc$/, 'escape');
  if ([...name].length > 1 && !KNOWN_KEY_NAMES.has(name)) return undefined;
  return `${hasCtrl ? 'ctrl-' : ''}${hasAlt ? 'alt-' : ''}${name}`;
}

const SHORT_KEY_LABELS: Record<string, string> = {
  up: '↑',
  down: '↓',
  left: '←',
  right: '→',
  pageup: 'PgUp',
  pagedown: 'PgDn',
};

/** Formats a key name for display: `^G`, `M-b`, `PgUp`. */
export function formatKeyLabel(name: string): string {
  return (
    SHORT_KEY_LABELS[name] ??
    name.replace(/^ctrl-(.)$/, (_, key: string) => `^${key.toUpperCase()}`).replace(/^alt-/, 'M-')
  );
}
