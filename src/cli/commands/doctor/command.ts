import type { Command } from 'commander';

export function declareDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('Check the terminal, shell, provider, policy and audit log, and say how to fix each problem')
    .option('--json', 'print JSON')
    // A separate bundle, because doctor needs the emulator, which no other subcommand should load.
    .action((options) => (loadBundle('doctor') as typeof import('./action.ts')).runDoctor(options));
}
