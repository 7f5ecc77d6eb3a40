import type { SyntaxNode } from 'unbash';
import type { ShellName } from './quote.ts';

const ZSH_AMBIGUITY_MESSAGE = 'zsh may read this differently';
const FISH_AMBIGUITY_MESSAGE = 'fish may read this differently';
const SH_AMBIGUITY_MESSAGE = 'sh may read this differently';
const CODE_EVALUATION_MESSAGE = 'this expansion can run code';

function findWordAmbiguity(text: string, mayBeShell: (shell: ShellName) => boolean): string | undefined {
  if (mayBeShell('zsh') && /^=[\w/(]|\$[=~^+][\w{]/.test(text.replace(/'[^']*'/g, "''"))) return ZSH_AMBIGUITY_MESSAGE;
  if (mayBeShell('zsh') && /\$\w+\[[^\]]{0,200}[a-z$`]/i.test(text) && !text.startsWith("'"))
    return ZSH_AMBIGUITY_MESSAGE;
  return mayBeShell('fish') && /^[^'"]*\\[xXuU0-7]/.test(text) ? FISH_AMBIGUITY_MESSAGE : undefined;
}

/**
 * Why the parse of a node cannot be trusted to show what runs. With no shell named, a difference counts only if it
 * could run something else; syntax that another shell merely rejects does not.
 */
export function findAmbiguousSyntax(node: SyntaxNode, shell: ShellName | undefined): string | undefined {
  const mayBeShell = (other: ShellName) => shell === undefined || shell === other;
  switch (node.type) {
    case 'Word':
      return /[=$\\]/.test(node.text) ? findWordAmbiguity(node.text, mayBeShell) : undefined;
    case 'ExtendedGlob':
      return 'zsh and fish may run this pattern';
    case 'SingleQuoted':
      return mayBeShell('fish') && /(^|[^\\])(\\\\)*\\$/.test(node.value.slice(-200))
        ? FISH_AMBIGUITY_MESSAGE
        : undefined;
    case 'AnsiCQuoted':
      if (node.value.includes('\0')) return 'a NUL cuts this word short';
      return mayBeShell('sh') && node.text.includes("\\'") ? SH_AMBIGUITY_MESSAGE : undefined;
    case 'Command': {
      // To sh, `&>` ends a background command, and later words are a new one.
      const both = node.suffix.findIndex((item) => item.type === 'Redirect' && item.operator.startsWith('&'));
      return mayBeShell('sh') && both >= 0 && node.suffix.slice(both).some((item) => item.type === 'Word')
        ? SH_AMBIGUITY_MESSAGE
        : undefined;
    }
    case 'TestCommand':
    case 'ArithmeticCommand':
      return shell === 'sh' ? SH_AMBIGUITY_MESSAGE : undefined;
    case 'TestUnary':
      return /^-[vR]$/.test(node.operator) && !/^\w+$/.test(node.operand.text) ? CODE_EVALUATION_MESSAGE : undefined;
    case 'Assignment':
      return node.index || (node.value.type === 'ArrayValue' && node.text.includes('['))
        ? CODE_EVALUATION_MESSAGE
        : undefined;
    case 'FileDescriptorVariable':
    case 'Coproc':
      return 'leaves a descriptor open';
    case 'ParameterExpansion':
      return node.prefix === '!' || !/^(\d+|[@*])?$/.test(node.index?.text ?? '') ? CODE_EVALUATION_MESSAGE : undefined;
    case 'Unknown':
      return ZSH_AMBIGUITY_MESSAGE;
    case 'Transform':
      return CODE_EVALUATION_MESSAGE;
    case 'Slice':
      return /^[\s\d-]*$/.test(node.offset.text + (node.length?.text ?? '')) ? undefined : CODE_EVALUATION_MESSAGE;
    case 'Default':
      return node.operator.endsWith('=') ? 'this expansion sets a variable' : undefined;
    default:
      return undefined;
  }
}

/** Interactive zsh has no comments unless an option is set, so what looks like one may be run. */
export function hasExecutableComment(source: string): boolean {
  const tokens = source.matchAll(/'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?:^|\s)(#[^\n]*)/gs);
  return [...tokens].some(([, comment]) => comment && /[;|&$`(<>/]|\s-/.test(comment));
}
