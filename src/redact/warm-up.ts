// An expression is compiled on its first use, and again to machine code on its second. All at once that would delay a key.
import { CommandTracker } from './command-tracker.ts';
import { isSecretValue } from './labelled-values.ts';
import { ScannedLine, splitLines } from './line.ts';
import { CREDENTIALS_ONLY_POLICY } from './policy.ts';
import { selectRules } from './prefilter.ts';
import { Redactor } from './redactor.ts';
import { OUTPUT_READER_RULES } from './rules/command-output.ts';
import { CREDENTIAL_RULES } from './rules/index.ts';
import { SEPARATOR_RULES } from './rules/separators.ts';
import { CredentialScanner } from './scanner.ts';
import { getSecretLabel, NAME_PATTERNS } from './secret-names.ts';
import { STRUCTURAL_RULES } from './structural.ts';
import { type IncrementalTask, runTimeSliced } from './time-slicing.ts';
import { isDummyValue, isLikelyPassword, isPathOrUrl } from './values.ts';
import { isStatusText } from './words.ts';

const SAMPLE_TEXT = `me@web1:~$ cat /etc/app/token
Jan  2 10:14:07 web1 sshd[1]: the password for root is not set
DB_PASSWORD=Example-1 api_key: "Example-2" ?token=Example-3&
data:
  secret: RXhhbXBsZS00
kind: Secret
`;

function* precompilePatterns(): IncrementalTask {
  for (let round = 0; round < 2; round++) {
    const word = `example${round}`;
    for (const judge of [selectRules, isDummyValue, isPathOrUrl, isLikelyPassword, isStatusText])
      yield void judge(word);
    const tables = [
      ...NAME_PATTERNS,
      ...SEPARATOR_RULES.map(([pattern]) => pattern),
      ...STRUCTURAL_RULES.map(({ pattern }) => pattern),
    ];
    for (const pattern of tables) yield void word.search(pattern);
    for (const [test] of OUTPUT_READER_RULES) yield void (test instanceof RegExp ? test.test(word) : test(word));
    yield void isSecretValue(word, getSecretLabel(`${word}_token`) ?? { category: 'password', needs: 'value' }, word);
    for (const rule of CREDENTIAL_RULES) {
      const line = new ScannedLine(`${rule.keywords[0]} ${word}`, '', true);
      yield void line.contentStart;
      yield rule.scanWindow?.(line, new CredentialScanner(new CommandTracker([])));
    }
    yield new CommandTracker([]).processLine(new ScannedLine(`me@web1:~$ ${word}`, '', true));
    yield void new Redactor().redactText(word, CREDENTIALS_ONLY_POLICY);
    for (const { text } of splitLines(SAMPLE_TEXT)) yield void new Redactor().redactText(text, CREDENTIALS_ONLY_POLICY);
  }
}

/** Does the work of the first redaction ahead of time, in slices. Redaction is correct without it. */
export const warmUpRedactor = (): Promise<void> => runTimeSliced(precompilePatterns());
