// Configuration of routers, switches, firewalls, VPNs and wireless networks.
import { buildAlternation, createRegex, splitWordList } from '../pattern.ts';
import {
  createMatcher,
  createPatternRules,
  createProximityRule,
  isSecretCandidate,
  type RedactionRule,
  VALUE_SOURCE,
} from '../rule.ts';
import { isPathOrUrl } from '../values.ts';
import { isMessageWord } from '../words.ts';

const CONFIG_KEYWORD_PATTERN = createRegex(
  'i',
)`^${buildAlternation('\\d{1,3} chain address hostname encryption-\\w+ min-length generate zeroize config-key \\{ ENC ascii-text hexadecimal keychain key-chain')}$`;
const isDeviceSecret = (value: string) =>
  /^(?:public|private|secret)$/.test(value) ||
  !(CONFIG_KEYWORD_PATTERN.test(value) || isMessageWord(value) || isPathOrUrl(value));
/** How the value is encoded, which stays. */
const ENCODING_TYPE_SOURCE = `(?:${buildAlternation('\\d{1,2} sha512 ENC cipher simple irreversible-cipher ciphertext plaintext plain key encrypted ascii hex ascii-text hexadecimal local remote')} ){0,2}`;

/** `start` is how the line's content, or a command typed at a device's prompt, begins. */
const createLineStartSpec = (hints: string, start: string) => ({
  keywords: hints,
  pattern: createRegex()`(?:^[\s+<>-]{0,40}|[#:>]\s{0,40}|\d-\s{0,40})(?:${start}) ${ENCODING_TYPE_SOURCE}${VALUE_SOURCE}`,
  accept: isDeviceSecret,
});
const createUnanchoredSpec = (hints: string, words: string, when?: RegExp) => ({
  keywords: hints,
  pattern: createRegex()`(?<![\w-])(?:${words}) +${ENCODING_TYPE_SOURCE}${VALUE_SOURCE}`,
  when,
  accept: isDeviceSecret,
});

const DEVICE_SETTING_RULES = createPatternRules('password', [
  // Cisco IOS, NX-OS and ASA, Arista, FRR, Huawei, Aruba
  createLineStartSpec('enable·', String.raw`enable (?:algorithm-type \S+ )?(?:secret|password)(?: level \d+)?`),
  createLineStartSpec(
    'username· local-user·',
    String.raw`(?:username|local-user) \S+ (?:\S+ ){0,6}?(?:secret|password)`,
  ),
  createLineStartSpec(
    'neighbor· ppp· ftp· vtp· isis· bgp· peer· client·password -password·',
    String.raw`(?:neighbor \S+|ppp (?:chap|pap sent-username \S+)|ip ftp|ip http client|vtp|isis|(?:bgp|peer) \S+) password|(?:area|domain)-password`,
  ),
  {
    keywords: splitWordList('password secret key key-string')
      .flatMap((name) => splitWordList('0· 5· 6· 7· 8· 9· enc· cipher irrev').map((type) => `${name}·${type}`))
      .join(' '),
    pattern: createRegex()`\b(?:password|secret|key|key-string) (?:[05-9]|ENC|cipher|ciphertext|irreversible-cipher) ${VALUE_SOURCE}`,
    accept: (value) => value.length >= 6 && isDeviceSecret(value),
  },
  { keywords: 'encrypted', pattern: /\b(?:passwd|password) (\S{8,}) (?:nt-)?encrypted\b/ },
  createUnanchoredSpec(
    'tacacs radius server-private',
    'key|secret',
    /\b(?:(?:tacacs|radius)-server|server-private|set system (?:tacplus|radius))\b/,
  ),
  createUnanchoredSpec('isakmp·key', 'isakmp key'),
  createUnanchoredSpec(
    'pre-shared-key pre-shared-secret key-string wpa-psk wpa-passphrase server-key set-key psksecret',
    'pre-shared-key(?: address \\S+(?: [\\d.]+)? key)?|pre-shared-secret|key-string|wpa-psk|wpa-passphrase|server-key|psk set-key|psksecret',
  ),
  createUnanchoredSpec(
    'authentication-key message-digest-key',
    String.raw`(?:authentication-key|message-digest-key)(?: \d+ (?:type )?(?:md5|sha\S*|hmac\S+)(?: value)?)?`,
  ),
  createLineStartSpec(
    'standby· vrrp· nhrp· glbp·',
    String.raw`(?:(?:standby|vrrp|glbp)(?: \d+)?|ip nhrp) authentication(?: text)?`,
  ),
  // SNMP
  createUnanchoredSpec(
    'snmp',
    String.raw`snmp(?:-server|-agent)? community(?: read| write)?|snmp-community-string|snmp-server host \S+(?: traps| informs| vrf \S+| version (?:1|2c)){0,3}(?! (?:version|traps|informs|vrf|use-vrf|source))`,
  ),
  createUnanchoredSpec(
    'snmp-server·user snmpv3·user',
    String.raw`auth (?:md5|sha\S*)|priv(?: (?:3?des|aes)\S*)?(?: \d{3})?`,
    /(?:snmp-server|snmpv3) user/,
  ),
  createLineStartSpec(
    'community com2sec trap2sink trapsink informsink',
    String.raw`(?:r[ow]community6?|trapcommunity|com2sec6? +\S+ +\S+|(?:trap2?|inform)sink +\S+) *`,
  ),
  createUnanchoredSpec('createuser·', String.raw`MD5|SHA(?:-\d+)?|AES(?:-?\d+)?|DES`, /\bcreateUser /),
  {
    keywords: 'community·name community·string',
    pattern: /\bcommunity (?:name|string) *: +(\S+)\s*$/i,
    accept: isSecretCandidate,
  },
  // Huawei, Aruba, Cisco's wireless controllers, NetScaler
  createUnanchoredSpec(
    'authentication-mode· privacy-mode·',
    String.raw`(?:authentication|privacy)-mode (?:md5|sha|hmac|aes|3?des|simple)\S*(?= +(?:\d+ )?(?:plain|cipher) )`,
  ),
  createUnanchoredSpec(
    'password·manager password·operator',
    String.raw`password (?:manager|operator)(?: user-name \S+)? (?:plaintext|sha1|sha256)`,
  ),
  createLineStartSpec(
    'config·radius config·tacacs mgmtuser·add netuser·add add·system·user',
    String.raw`config (?:radius|tacacs) \w+ add \d+ \S+ \d+|(?:config (?:mgmt|net)user add|add system user) \S+`,
  ),
  // Junos, VyOS, FortiOS, PAN-OS, OpenWrt
  createUnanchoredSpec(
    '-password· phash· set·',
    'encrypted-password|plaintext-password|simple-password|authentication-password|privacy-password|phash|set (?:\\S+ ){0,8}(?:password|passwd|secret|passphrase|auth-pwd|priv-pwd)(?= (?:ENC )?(?:\\S+|"[^"]*")\\s*$)',
  ),
  { keywords: 'secret-data', pattern: /("[^"]{1,999}"); ## SECRET-DATA/ },
  createLineStartSpec('option·key set·key', String.raw`option key|set key(?= \S+\s*$)`),
  { keywords: 'wireless.', pattern: createRegex()`\bwireless\.\S{1,60}\.key=${VALUE_SOURCE}` },
  // The text of a wireless network's QR code
  { keywords: 'wifi:', pattern: /\bWIFI:(?:[A-Z]:[^;]{0,99};){0,4}P:((?:[^;\\]|\\.){1,99});/ },
  // IPsec, NTP and BIND
  {
    keywords: 'psk· eap· xauth·',
    pattern: createRegex()`: (?:PSK|EAP|XAUTH|NTLM) ${VALUE_SOURCE}\s*$`,
    accept: isDeviceSecret,
  },
  { keywords: 'md5 sha1 sha256', pattern: /^\d{1,5}\s+(?:MD5|SHA1|SHA256)\s+(\S{8,})\s*(?:#.*)?$/ },
  { keywords: 'hmac-', pattern: /\bhmac-\w+:[\w.-]+:([\w+/=]{16,})/ },
]);

export const NETWORK_RULES: RedactionRule[] = [
  ...DEVICE_SETTING_RULES,
  createProximityRule(
    'server·',
    /\b(?:tacacs|radius) server \S+\s*$|\baaa-server .{0,80}host |\baaa authentication-server /,
    4,
    createMatcher('password', { pattern: createRegex()`^\W+key (?:\d )?${VALUE_SOURCE}\s*$` }),
  ),
];
