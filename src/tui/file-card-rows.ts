import type { FileReadProposal } from '../gate/actions/file-read.ts';
import { describeScope } from '../gate/approval/directory-scope.ts';
import type { CardView } from './pane/snapshot.ts';

/** `grantKey` is the label of the grant key, if that key may allow the file's directory. */
export function buildFileCardRows(proposal: FileReadProposal, grantKey: string | undefined): CardView['rows'] {
  const { target, requestedPath, realPath, knownError, scope } = proposal.fileRead;
  const { tier, reasons } = proposal.assessment;
  const client = proposal.proposer.name;
  const rows: CardView['rows'] = [['on', `${target.user}@${target.host}`]];
  if (requestedPath !== realPath) rows.push(['asked', requestedPath]);
  if (knownError) rows.push(['beware', knownError, 'warn']);
  rows.push(['sends', `${knownError ? 'only that error' : 'this file, redacted,'} to ${client}`]);
  if (tier !== 'read-only') rows.push(['tier', reasons.join('; ')]);
  if (grantKey && scope) rows.push([grantKey, `also ${describeScope(scope)}, until ${client} disconnects`]);
  return rows;
}
