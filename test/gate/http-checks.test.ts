import { expect, test } from 'vitest';
import { createProposedChecks } from '../../src/gate/verification/checks/proposed-checks.ts';

const evaluateCheck = (output, baseline) =>
  createProposedChecks('curl -si http://localhost/', undefined, 'bash')[0].evaluate({ status: 0, output }, baseline);

test.each([
  ['HTTP/1.1 502 Bad Gateway\n\n', 'failed'],
  ['HTTP/1.1 301 Moved\n\nHTTP/2 503\n', 'failed'],
  ['<html>\n<head><title>504 Gateway Time-out</title></head>', 'failed'],
  ['502', 'failed'],
  ['HTTP/1.1 404 Not Found\n', 'pending'],
  ['HTTP/1.1 200 OK\n\n<title>500 Errors explained</title>', 'passed'],
  ['{"count": 502}', 'passed'],
])('an HTTP check that exits with 0 and prints %j has state %s', (output, expected) => {
  expect(evaluateCheck(output, { status: 7, output: '' }).state).toBe(expected);
});

test('a server error before the change makes a later success evidence', () => {
  expect(evaluateCheck('HTTP/1.1 200 OK', { status: 0, output: 'HTTP/1.1 502 Bad Gateway' }).evidence).toBe('outcome');
});
