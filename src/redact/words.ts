import { buildAlternation, createRegex, splitWordList } from './pattern.ts';

/** Words of messages, help texts and settings. After a label such as "password:", one of them is not a password. */
const MESSAGE_WORDS = `
  a about correct acceptable identical unique usable verification protection ago hours minutes months weeks absent accept access account action active address after again against age algorithm ascii all allow
  already also always an and any api are argument as ask at attempt attempts attribute auth authentication
  authenticator authorization auto automatic available bad base basic be bearer because been before below blank block
  body bool boolean both browser built but by bytes cache call can cannot cert certificate change changes character
  characters check cleartext client code command compat complete complexity config configuration confirm connect
  connection contain contains context continue could create credential credentials current custom data database date db
  days deadline debug default define delete deny deprecated details dial dict dictionary did digest directory disable
  do does done during dynamic each else empty enable encryption endpoint enter entry env environment eof error errors
  exist exists exit expire expires expiry external fail failure failures false fatal fetch field file files find flag
  for forbidden form format found from function generate generic get given got gssapi has hash have header help here
  hidden history host how http https id identity if ignore implicit in inactive include incorrect info inherit input
  insecure instead int integer interactive internal into invalid is issue it its json jwt kerberos key keyring keys
  latest ldap least length level lifetime like limit line list local lock log login logins long lookup malformed
  manager manual match max maximum may md5 message method min minimum mismatch missing mode module more must n/a name
  need needs negotiate network never new nil nis no none not note nothing now ntlm null number oauth oauth2 object of
  off oidc ok okay old on once one only opaque open operation option optional options or other out output parameter
  parse pass passphrase passwd password passwords path peer pending per permission permit plain plaintext please policy
  port post present private prompt provider public publickey read ready recovery refresh registry reject remote renew
  renewal request require required requires requisite reset resource response result retry reuse revoke role rotate
  rotation rule run same save scope scram secret secrets secure see sensitive rotating loading creating updating waiting checking reading amd64 arm64 i386 x86_64 sent server service session set setting
  settings setup sha1 sha256 sha512 short should show signature simple since skip source sss stable stale standard start
  state static status stdin still storage store str strength string strong success successful successfully such
  sufficient supplied support sync syntax system systemd temporary text than that the then there this time timeout tls
  to token tokens too true trust try type unable unauthorized unavailable undefined unexpected unknown unset until up
  update usage use user username users using uuid valid validation value values variable vault verify version via volume
  warn warning was weak were when which while will with within without work works would write written wrong yes yet you
  your`;

/** Passwords that products ship with. They are masked where labelled, but are too common to look for elsewhere. */
const DEFAULT_PASSWORDS = `
  administrator changeit changeme cisco elastic example grafana guest jenkins keycloak localhost mariadb minioadmin
  mongodb mysql nginx oracle postgres postgresql production rabbitmq redis root staging test testing tomcat ubuntu
  vagrant wordpress`;

const messageWords = new Set(splitWordList(MESSAGE_WORDS));
const defaultPasswords = new Set(splitWordList(DEFAULT_PASSWORDS));

export function isMessageWord(word: string): boolean {
  if (/[a-z][A-Z]|[A-Z]{2}[a-z]{3}/.test(word) && !/^OAuth/.test(word)) return false;
  const bare = word.toLowerCase().replace(/^[("']|[.,:;!?)"']{1,3}$/g, '');
  return messageWords.has(bare) || /^[a-z]{2,9}(?:[^e]ed|ation|ically)$|^[a-z]{2,6}n't$/.test(bare);
}

export const isCommonWord = (word: string) => isMessageWord(word) || defaultPasswords.has(word.toLowerCase());

/** Words of messages about a password, at a position where any other word would be the password. */
const STATUS_WORD_PATTERN = createRegex(
  'i',
)`\b${buildAlternation(`required optional enabled disabled unset missing empty invalid valid incorrect wrong set prompt
  ask auto string str unknown ok failed expired always never must cannot can't should enter blank short long not
  changed updated provided supplied used md5 plain hidden error forgot reset confirm`)}\b`;

export const isStatusText = (text: string) =>
  /^[A-Za-z][\w ',.:?!]*$/.test(text) && STATUS_WORD_PATTERN.test(text) && (/^\w+$/.test(text) || isMessage(text));

/** Whether several words read as a message, and not as a passphrase. */
export function isMessage(text: string): boolean {
  const words = text.trim().split(/\s+/, 12);
  return words.length > 1 && words.filter(isMessageWord).length * 2 >= words.length;
}
