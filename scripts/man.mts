// npm run man: writes man/ from the definitions of the commands and the schemas of the files.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { renderManPages } from './man/pages.mts';

const manPages = renderManPages();
rmSync('man', { recursive: true, force: true });
mkdirSync('man');
for (const [name, text] of Object.entries(manPages)) writeFileSync(`man/${name}`, text);
