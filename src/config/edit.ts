import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type * as z from 'zod';
import { rewriteFileAtomically } from './atomic-write.ts';
import { connectionsFileSchema } from './connection.ts';
import { getAppDirectories } from './directories.ts';
import { ConfigError } from './error.ts';
import { findYamlFile } from './files.ts';
import { findEntryByName } from './names.ts';
import { type ConfigPatch, stringifyPatchedDocument } from './patch.ts';
import { aiTogglesFileSchema, settingsSchema } from './schema.ts';
import { CONFIG_VERSION, type ParsedYaml, parseYaml, readYaml } from './yaml-document.ts';

type PatchedFile<T> = { text: string; value: T };

function applyPatch<T>(
  file: string,
  original: ParsedYaml<T>,
  schema: z.ZodType<T>,
  patch: ConfigPatch,
): PatchedFile<T> {
  const patchedText = stringifyPatchedDocument(original.document, { version: CONFIG_VERSION, ...patch });
  const text = original.text.includes('\r\n') ? patchedText.replaceAll('\n', '\r\n') : patchedText;
  try {
    return { text, value: parseYaml(file, text, schema).value };
  } catch (error) {
    // Omit the position, which refers to text that was never written to the file.
    throw error instanceof ConfigError ? new ConfigError(undefined, `Not saved: ${error.detail}`) : error;
  }
}

/** An edit is often previewed and then applied, and patching a large file is slow. */
let patchCache: { cacheKey: unknown; patchedFile: PatchedFile<unknown> } | undefined;

function computePatchedFile<T>(
  file: string,
  schema: z.ZodType<T>,
  createPatch: (current: T) => ConfigPatch,
): PatchedFile<T> {
  const original = readYaml(existsSync(file) ? file : undefined, schema);
  const patch = createPatch(original.value);
  const cacheKey = [file, original.text, patch];
  if (!patchCache || !isDeepStrictEqual(patchCache.cacheKey, cacheKey)) {
    patchCache = { cacheKey, patchedFile: applyPatch(file, original, schema, patch) };
  }
  return patchCache.patchedFile as PatchedFile<T>;
}

function getUserFilePath(name: string): string {
  const { config } = getAppDirectories();
  return findYamlFile(config, name) ?? join(config, `${name}.yaml`);
}

/** Returns the value that file `name` would have after `patch`, without writing. Throws if the result is invalid. */
export function previewEdit<T>(name: string, schema: z.ZodType<T>, patch: ConfigPatch): T {
  return computePatchedFile(getUserFilePath(name), schema, () => patch).value;
}

let editQueue: Promise<unknown> = Promise.resolve();

/** Serializes this process's edits in call order. */
function enqueueEdit(edit: () => Promise<void>): Promise<void> {
  const result = editQueue.then(edit);
  editQueue = result.catch(() => {});
  return result;
}

function patchFile<T>(name: string, schema: z.ZodType<T>, createPatch: (current: T) => ConfigPatch): Promise<void> {
  const file = getUserFilePath(name);
  return rewriteFileAtomically(file, () => computePatchedFile(file, schema, createPatch).text);
}

/** Patches the user's file `name`, preserving comments. Writes nothing if it is invalid before or after the patch. */
export function editConfigFile<T>(
  name: string,
  schema: z.ZodType<T>,
  createPatch: (current: T) => ConfigPatch,
): Promise<void> {
  return enqueueEdit(() => patchFile(name, schema, createPatch));
}

export function updateSettings(patch: ConfigPatch): Promise<void> {
  return editConfigFile('settings', settingsSchema, () => patch);
}

function patchSavedConnection(connection: string, patch: ConfigPatch): Promise<void> | undefined {
  const { connections } = readYaml(
    findYamlFile(getAppDirectories().config, 'connections'),
    connectionsFileSchema,
  ).value;
  const [savedName] = findEntryByName(connections, connection) ?? [];
  return savedName
    ? patchFile('connections', connectionsFileSchema, () => ({ connections: { [savedName]: patch } }))
    : undefined;
}

export function saveAiToggle(connection: string, isEnabled: boolean): Promise<void> {
  return enqueueEdit(
    () =>
      patchSavedConnection(connection, { ai: isEnabled }) ??
      patchFile('ai', aiTogglesFileSchema, ({ ai }) => ({
        ai: { [findEntryByName(ai, connection)?.[0] ?? connection]: isEnabled },
      })),
  );
}

export function saveCertificate(connection: string, certificate: string): Promise<void> {
  return enqueueEdit(async () => patchSavedConnection(connection, { certificate }));
}

/** Records that the saved `connection` opens a shell. Does nothing for an unsaved connection. */
export function saveShellFlag(connection: string): Promise<void> {
  return enqueueEdit(async () => patchSavedConnection(connection, { shell: true }));
}
