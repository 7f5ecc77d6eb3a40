import { getInputText } from '../shell/standard-input.ts';
import type { CommandInvocation } from './command-invocation.ts';
import { DISK_DEVICE_PATTERN } from './critical-paths.ts';
import { analyzeSql } from './dialects/sql.ts';
import { truncateLabel } from './effect.ts';

const DESTRUCTIVE_VERBS_SOURCE =
  'delete|destroy|purge|wipe|erase|drop|terminate|nuke|obliterate|truncate|decommission|flushall|expunge|zeroize|factory-?reset';

/** Subcommands and options that destroy something in nearly every tool that has them. */
const DESTRUCTIVE_WORD_PATTERN = new RegExp(`^(--|\\w+[:_-])?(${DESTRUCTIVE_VERBS_SOURCE})([:_-][\\w-]+|[A-Z]\\w+)?$`);
/** These are often harmless, so they count only in a known program, or with an option such as --force. */
const POSSIBLY_DESTRUCTIVE_WORD_PATTERN =
  /^(\w+:)?(rm|rmr|del|remove|format|reset|uninstall|zap|prune|restore)$|^((rm|del|remove)-[a-z]+|\w+-del|del(zone|user|node)|clearconfig)$/;
const DESTRUCTIVE_PROGRAM_PATTERN = /(delete|destroy|wipe|erase|nuke|[_-]format|sanitize)$|^(destroy|wipe|nuke)/;
const DESTRUCTIVE_SQL_PATTERN =
  /^\s*(drop\s+(table|database|schema|keyspace|tablespace|measurement)|truncate\s+table|delete\s+from)\b/i;

const SHUTDOWN_WORD_PATTERN = /^(reboot|power-?off|shutdown|halt|failover)$/;
/** Options that confirm a risky operation. */
const RISK_CONFIRMATION_OPTION_PATTERN =
  /^--?(yes-i-\S+|i-know-what\S+|(accept|allow)[_-]data[_-]loss|force-new-cluster|Cfg\w*(Del|Clr))$/i;
/** What these delete is a branch that has been merged. */
const BRANCH_CLEANUP_OPTION_PATTERN = /^--(delete-branch|remove-source-branch)$/;
/** What is deleted under these subcommands is regenerated on demand. */
const CACHE_SUBCOMMAND_PATTERN = /^(cache|buildx|builder)$/;
const SCALE_TO_ZERO_PATTERN = /\bscale\b.*([ =]0)( |$)/;
/** The value of one of these is prose. */
const FREE_TEXT_OPTION_PATTERN = /^(-m|--(title|body|message|text|description|comment|subject|reason|notes?))$/;

/** Analyses a command that no rule matches. Its effects are unknown, and high risk if its words indicate destruction. */
export function analyzeUnknownCommand(call: CommandInvocation, unknownPart: 'program' | 'subcommand' | 'use'): void {
  const isProse = (index: number) => FREE_TEXT_OPTION_PATTERN.test(call.args[index - 1]?.text ?? '');
  const words = call.operands.slice(0, 5).filter((word) => !isProse(call.args.indexOf(word)));
  const [first] = words;
  const forced =
    unknownPart !== 'program' ||
    call.args.some(({ text }) => /^(--recursive|--all|(--)?force|-rf?|--confirm|--yes)$/.test(text));
  const destructiveWord =
    words.find(
      ({ text }) =>
        text.length < 40 &&
        (DESTRUCTIVE_WORD_PATTERN.test(text) || (forced && POSSIBLY_DESTRUCTIVE_WORD_PATTERN.test(text))),
    ) ??
    call.args.find(
      ({ text }) =>
        text.length < 40 &&
        text[0] === '-' &&
        DESTRUCTIVE_WORD_PATTERN.test(text) &&
        !BRANCH_CLEANUP_OPTION_PATTERN.test(text),
    ) ??
    (DESTRUCTIVE_PROGRAM_PATTERN.test(call.name) ? call.program : undefined);
  if (destructiveWord && !CACHE_SUBCOMMAND_PATTERN.test(first?.text ?? ''))
    call.reportEffect(
      ['dataLoss', 'destroy', 'resource', { verb: 'appears to destroy', object: 'something, by the word' }],
      [destructiveWord],
    );
  const shutdownWord = words.slice(0, 2).find(({ text }) => SHUTDOWN_WORD_PATTERN.test(text));
  if (shutdownWord)
    call.reportEffect(
      ['outage', 'takeDown', 'resource', { verb: 'appears to take', object: 'something down, by the word' }],
      [shutdownWord],
    );
  if (SCALE_TO_ZERO_PATTERN.test(call.argumentText.slice(0, 300)))
    call.reportEffect(['outage', 'scale', 'resource', { verb: 'appears to scale', object: 'something to zero' }]);
  const confirmationOption = call.args.find(({ text }) => RISK_CONFIRMATION_OPTION_PATTERN.test(text));
  if (confirmationOption)
    call.reportEffect(
      ['dataLoss', 'destroy', 'resource', { verb: 'appears to risk', object: 'data, by the word' }],
      [confirmationOption],
    );
  if (call.args.some(({ text }) => /^--(overwrite|force|write|restore)$/.test(text)))
    for (const disk of words.filter(({ text }) => DISK_DEVICE_PATTERN.test(text)))
      call.reportEffect(['dataLoss', 'overwrite', 'device', { verb: 'may overwrite' }], [disk]);
  for (const word of [...call.args.filter((_, index) => !isProse(index)), getInputText(call.context.input)]) {
    if (word && DESTRUCTIVE_SQL_PATTERN.test(word.text.slice(0, 200)))
      call.findings.analyzeSpeculatively(() => analyzeSql(call, word));
  }
  if (unknownPart !== 'subcommand' || !first)
    call.reportUnknown(unknownPart === 'program' ? 'unknown program' : 'effects unknown');
  else if (first.certainty === 'unconstrained')
    call.reportEffect(['externalCode', 'run', 'command', { object: 'subcommand' }], [first]);
  else call.reportUnknown(`unknown subcommand ${truncateLabel(first.text, 20)}`, first);
}
