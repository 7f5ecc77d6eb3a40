import { createReadOnlyRule, type RuleTable } from '../rule.ts';

export const table: RuleTable = {
  'mail mailx sendmail': {
    effect: ['remoteAccess', 'send', 'message', { object: 'mail' }],
    effectByOption: { '-bp': ['unknown', 'list', 'mailQueue'] },
    style: 'words',
  },
  mailq: createReadOnlyRule(''),
  postqueue: { effectByOption: { '-p -j': 'readOnly', '-f -i=': ['change', 'flush', 'mailQueue'] } },
  postsuper: {
    effect: ['change', 'modify', 'mailQueue'],
    effectByOption: { '-d=': ['dataLoss', 'delete', 'message', { target: 'optionValue', object: 'queued mail' }] },
  },
  postconf: createReadOnlyRule('-ndhfMPx', {
    effectByOption: { '-e -X': ['change', 'edit', 'configuration', { object: 'mail settings' }] },
    analyze: (call) =>
      call.operandText.includes('=') &&
      call.reportEffect(['change', 'edit', 'configuration', { object: 'mail settings' }]),
  }),
  postfix: {
    subcommands: { status: 'readOnly', 'start|stop|reload|flush|check': ['change', 'control', 'mailServer'] },
  },
  qshape: createReadOnlyRule('-s'),
  'exim exim4': {
    style: 'words',
    effectByOption: {
      '-bp -bpc -bpr -bV': 'readOnly',
      '-Mrm': ['dataLoss', 'delete', 'message', { target: 'operands', object: 'queued mail' }],
      '-q -qf -qff -M': ['change', 'flush', 'mailQueue'],
    },
  },
  exiqgrep: createReadOnlyRule('-iczxb -froy='),
  doveconf: createReadOnlyRule('-nah', { printsFileContents: true }),
  doveadm: {
    flags: '-A -u=',
    subcommands: {
      'who|quota get|mailbox (list|status)|service status': 'readOnly',
      reload: ['change', 'reload', 'mailServer'],
    },
  },
};

export const examples = `
high postsuper -d ALL
read-only sudo exim -bpc
high exiqgrep -i | xargs exim -Mrm
high doveadm expunge -A mailbox INBOX all`;
