import type { Operation } from './operations.ts';

/** What an operation does to a file that already exists at the path. After `move`, the path no longer exists. */
export type PathImpact = 'delete' | 'empty' | 'overwrite' | 'move' | 'edit' | 'append' | 'setAttributes' | 'none';

export interface PathOperationTraits {
  impact: PathImpact;
  /** It affects everything under a directory, even if the effect is not `recursive`. */
  includesDescendants?: boolean;
  /** It affects a symbolic link itself, not the link's target. */
  affectsLink?: boolean;
  /** The path is an output, so `-` and devices such as /dev/null store nothing. */
  isOutput?: boolean;
}

/** The only operations that a rule may apply to the resource type `path`. */
export const PATH_OPERATIONS = {
  delete: { impact: 'delete', affectsLink: true },
  destroy: { impact: 'empty' },
  empty: { impact: 'empty' },
  overwrite: { impact: 'overwrite', isOutput: true },
  discard: { impact: 'overwrite' },
  move: { impact: 'move', includesDescendants: true, affectsLink: true },
  compress: { impact: 'move' },
  decompress: { impact: 'move' },
  edit: { impact: 'edit' },
  convert: { impact: 'edit' },
  append: { impact: 'append', isOutput: true },
  allocate: { impact: 'append' },
  resize: { impact: 'append' },
  set: { impact: 'setAttributes' },
  copy: { impact: 'none', includesDescendants: true },
  unpack: { impact: 'none', includesDescendants: true },
  write: { impact: 'none', isOutput: true },
  compressCopy: { impact: 'none' },
  decompressCopy: { impact: 'none' },
  create: { impact: 'none' },
  download: { impact: 'none' },
  lock: { impact: 'none' },
  open: { impact: 'none' },
  read: { impact: 'none' },
  relabel: { impact: 'none' },
  /** Of an empty directory only. */
  remove: { impact: 'none' },
  touch: { impact: 'none' },
} as const satisfies Partial<Record<Operation, PathOperationTraits>>;

export type PathOperation = keyof typeof PATH_OPERATIONS;
