/** Runs steps one at a time, for work in which each depends on what the last one left on screen. */

import { reportError } from "./messages";

export class Steps {
  private last: Promise<unknown> = Promise.resolve();

  run<T>(step: () => T | Promise<T>): Promise<T> {
    const result = this.last.then(step);
    this.last = result.catch(() => undefined);
    return result;
  }

  /** For a step that nobody waits for. */
  start(step: () => void | Promise<void>): void {
    this.run(step).catch(reportError);
  }
}
