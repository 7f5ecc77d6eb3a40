import { CompiledRule } from './compiled-rule.ts';
import type { RuleEntry, RuleTable } from './rule.ts';
import { table as archives } from './rules/archives.ts';
import { table as aws } from './rules/aws.ts';
import { table as azure } from './rules/azure.ts';
import { table as brokers } from './rules/brokers.ts';
import { table as ceph } from './rules/ceph.ts';
import { table as certificates } from './rules/certificates.ts';
import { table as cloud } from './rules/cloud.ts';
import { table as clusterTools } from './rules/cluster-tools.ts';
import { table as containers } from './rules/containers.ts';
import { table as coordinators } from './rules/coordinators.ts';
import { table as daemons } from './rules/daemons.ts';
import { table as databases } from './rules/databases.ts';
import { table as datastores } from './rules/datastores.ts';
import { table as disks } from './rules/disks.ts';
import { table as files } from './rules/files.ts';
import { table as find } from './rules/find.ts';
import { table as firewall } from './rules/firewall.ts';
import { table as gcloud } from './rules/gcloud.ts';
import { table as git } from './rules/git.ts';
import { table as hardware } from './rules/hardware.ts';
import { table as http } from './rules/http.ts';
import { table as interpreters } from './rules/interpreters.ts';
import { table as kubernetes } from './rules/kubernetes.ts';
import { table as mail } from './rules/mail.ts';
import { table as network } from './rules/network.ts';
import { table as packages } from './rules/packages.ts';
import { table as probes } from './rules/probes.ts';
import { table as processes } from './rules/processes.ts';
import { table as provisioning } from './rules/provisioning.ts';
import { table as remote } from './rules/remote.ts';
import { table as services } from './rules/services.ts';
import { table as shells } from './rules/shells.ts';
import { table as storage } from './rules/storage.ts';
import { table as streamEditors } from './rules/stream-editors.ts';
import { table as text } from './rules/text.ts';
import { table as users } from './rules/users.ts';
import { table as virtualization } from './rules/virtualization.ts';
import { table as volumes } from './rules/volumes.ts';
import { table as wrappers } from './rules/wrappers.ts';
import type { ToolGroup } from './tool-groups.ts';

const TABLES_BY_GROUP: Record<ToolGroup, RuleTable[]> = {
  files: [files, find, archives],
  text: [text, streamEditors],
  disks: [disks, volumes],
  services: [services, daemons, mail],
  processes: [processes, hardware],
  network: [network, http, probes],
  firewall: [firewall],
  remote: [remote],
  packages: [packages],
  users: [users],
  git: [git],
  containers: [containers],
  kubernetes: [kubernetes, clusterTools],
  provisioning: [provisioning],
  cloud: [cloud, aws, gcloud, azure],
  databases: [databases],
  datastores: [datastores, brokers, coordinators],
  storage: [storage, ceph],
  virtualization: [virtualization],
  certificates: [certificates],
  interpreters: [interpreters],
};

interface RegistryEntry {
  entry: RuleEntry;
  /** The shell's own words and wrappers belong to no group. */
  group?: ToolGroup;
  compiled?: CompiledRule;
}

let entriesByProgram: Map<string, RegistryEntry> | undefined;

function buildRegistry(): Map<string, RegistryEntry> {
  const entries = new Map<string, RegistryEntry>();
  const add = (table: RuleTable, group?: ToolGroup) => {
    for (const [names, entry] of Object.entries(table)) {
      const row = { entry, group };
      for (const name of names.split(' ')) entries.set(name, row);
    }
  };
  add(shells);
  add(wrappers);
  for (const [group, tables] of Object.entries(TABLES_BY_GROUP))
    for (const table of tables) add(table, group as ToolGroup);
  return entries;
}

/** What follows the name proper in mkfs.ext4, python3.12 and kafka-topics.sh. */
const PROGRAM_SUFFIX_PATTERN =
  /(?<=^(?:mkfs|fsck|mount|partclone))\.\w+$|(?<=^(?:python|pypy|pip|php(?:-fpm)?|ruby|perl|lua))[\d.]+$|(?<=^(?:kafka-|zk|zookeeper-|k3s-|rke2-).*)\.sh$/;

export function listProgramNames(): string[] {
  entriesByProgram ??= buildRegistry();
  return [...entriesByProgram.keys()].filter((name) => /^\w[\w.-]*$/.test(name));
}

export function findRule(name: string): { rule: CompiledRule; group?: ToolGroup } | undefined {
  entriesByProgram ??= buildRegistry();
  const row =
    entriesByProgram.get(name) ??
    (name.length < 60 ? entriesByProgram.get(name.replace(PROGRAM_SUFFIX_PATTERN, '')) : undefined);
  if (!row) return undefined;
  row.compiled ??= new CompiledRule(row.entry);
  return { rule: row.compiled, group: row.group };
}
