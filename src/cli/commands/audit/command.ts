import { type Command, Option } from 'commander';
import { AUDIT_EVENT_NAMES } from '../../../audit/event.ts';
import { TIERS } from '../../../tiers/tier.ts';

const importActions = () => import('./actions.ts');

const FROM_OPTION = ['--from <checkpoint>', 'the last entry that was pruned: check only what follows it'] as const;

function addFilterOptions(command: Command): Command {
  return command
    .option('--since <time>', 'a duration ago (90m, 2h, 7d) or a date (2026-03-01, 2026-03-01 14:30)')
    .option('--until <time>', 'the same, for the end')
    .option('--host <name>', 'a host or connection; * stands for any text')
    .addOption(new Option('--tier <tier>', 'one tier').choices(TIERS))
    .option('--proposer <name>', 'model, runbook, client, attachment, verifier, or the name of one')
    .addOption(new Option('--event <event>', 'one kind of entry').choices(AUDIT_EVENT_NAMES));
}

export function declareAuditCommand(program: Command): void {
  const audit = program.command('audit').description('Read and verify the hash-chained audit log');

  addFilterOptions(audit.command('list').description('List entries, oldest first'))
    .option('-f, --follow', 'keep listing entries as they are written')
    .option('--json', 'print the stored entries, one to a line')
    .action(async (options) => (await importActions()).listEntries(options));

  audit
    .command('show <entry>')
    .description('Show one entry in full, by its number')
    .option('--json', 'print the stored entry')
    .action(async (entry, options) => (await importActions()).showEntry(entry, options));

  addFilterOptions(audit.command('export').description('Write entries to standard output'))
    .addOption(new Option('--format <format>', 'JSON Lines or CSV').choices(['jsonl', 'csv']).default('jsonl'))
    .action(async (options) => (await importActions()).exportEntries(options));

  audit
    .command('verify [files...]')
    .description('Check the chain, or a copy of it; exit 1 if an entry was edited, removed, inserted or reordered')
    .option('--head <checkpoint>', 'a checkpoint that the chain must pass through')
    .option(...FROM_OPTION)
    .option('--json', 'print the result as JSON')
    .action(async (files, options) => (await importActions()).runAuditVerify(files, options));

  audit
    .command('head')
    .description('Print a checkpoint to keep elsewhere')
    .option('--json', 'print it as JSON')
    .action(async (options) => (await importActions()).printHeadCheckpoint(options));

  addFilterOptions(audit.command('report').description('Proposals, decisions and results as Markdown'))
    .option(...FROM_OPTION)
    .option('--json', 'print the entries of each proposal as JSON')
    .action(async (options) => (await importActions()).printReport(options));
}
