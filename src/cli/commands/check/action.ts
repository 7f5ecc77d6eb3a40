import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { getAppDirectories } from '../../../config/directories.ts';
import { loadSelectedProfiles } from '../../../config/profile-selection.ts';
import { quoteWord } from '../../../shell/quote.ts';
import { assessCommand, type Setting } from '../../../tiers/assess.ts';
import { isHigherTier, type Tier } from '../../../tiers/tier.ts';
import { checkJsonLines, serializeAssessment } from './json-output.ts';
import { formatAssessment } from './text-output.ts';

interface CheckCommandOptions extends Pick<Setting, 'dialect' | 'shell' | 'cwd' | 'user'> {
  file?: string;
  jsonl?: boolean;
  json?: boolean;
  profile?: string;
  connection?: string;
  maxTier?: Tier;
}

/** Returns `$PWD` if it resolves to the current directory, because `cd ..` starts from that logical path. */
function getLogicalCwd(): string {
  const { PWD = '' } = process.env;
  return existsSync(PWD) && realpathSync.native(PWD) === process.cwd() ? PWD : '.';
}

function readCommandText(words: string[], { file }: CheckCommandOptions): string {
  if (file !== undefined)
    return new TextDecoder().decode(readFileSync(file === '-' ? 0 : file)).replaceAll('\r\n', '\n');
  const [firstWord = ''] = words;
  // The calling shell has already split `words` and removed their quotes.
  return words.length === 1
    ? firstWord
    : words.map((word) => (/^[\w=./:@+,-]+$/.test(word) ? word : quoteWord(word, 'bash'))).join(' ');
}

export async function runCheckCommand(words: string[], options: CheckCommandOptions): Promise<void> {
  const { dialect, shell, user, maxTier = 'high', file, jsonl } = options;
  if (Number(words.length > 0) + Number(file !== undefined) + Number(jsonl === true) !== 1) {
    throw new Error("Give one of a command, --file or --jsonl, as in: opspilot check -- 'df -h'");
  }
  const remote = options.connection !== undefined;
  const cwd = remote ? options.cwd : resolve(options.cwd ?? getLogicalCwd());
  const context: Setting = {
    dialect,
    shell,
    user,
    remote,
    profiles: await loadSelectedProfiles('safety', options),
    cwd,
    physicalCwd: !remote && cwd && existsSync(cwd) ? realpathSync.native(cwd) : undefined,
    cdPath: remote ? undefined : process.env.CDPATH,
    home: remote ? undefined : homedir(),
    appDirectories: Object.values(getAppDirectories()),
  };
  const assess = (command: string) => {
    const assessment = assessCommand(command, context);
    if (assessment.denial || isHigherTier(assessment.tier, maxTier)) process.exitCode ||= 1;
    return assessment;
  };
  if (jsonl) return checkJsonLines(assess);
  if (file && /\.(md|markdown)$/i.test(file))
    return (await import('./runbook-check.ts')).checkRunbook(file, assess, options);
  const command = dialect === 'shell' || file ? readCommandText(words, options) : words.join(' ');
  if (!command.trim()) throw new Error(`Nothing to check: ${file ?? 'the command'} is empty.`);
  const assessment = assess(command);
  process.stdout.write(
    `${options.json ? serializeAssessment(assessment) : formatAssessment(command, assessment, maxTier)}\n`,
  );
  return undefined;
}
