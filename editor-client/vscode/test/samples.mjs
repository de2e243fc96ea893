// Source text for proposals to change.

export const CART = `import { type Item, priceOf } from "./catalog";

export interface Line {
  item: Item;
  quantity: number;
}

export function subtotal(lines: Line[]): number {
  let sum = 0;
  for (const { item, quantity } of lines) {
    sum += priceOf(item) * quantity;
  }
  return sum;
}

export function shipping(lines: Line[]): number {
  return lines.length === 0 ? 0 : 4.95;
}

export function total(lines: Line[]): number {
  return subtotal(lines) + shipping(lines);
}
`;

export const CART_WITH_FREE_SHIPPING = CART.replace(
  "  return lines.length === 0 ? 0 : 4.95;",
  "  const isFree = subtotal(lines) >= 50;\n  return lines.length === 0 || isFree ? 0 : 4.95;",
);

/** "line 1" to "line N", with `changes` in place of some. */
export function lines(count, changes = {}) {
  return Array.from({ length: count }, (_, index) => `${changes[index + 1] ?? `line ${index + 1}`}\n`).join("");
}

export const README = `# Store

Shipping costs 4.95 euros.

## Develop

Run \`npm ci\` once.
Run \`npm test\` before each commit.
Prices are in euros, with tax.

Please open an issue before a large change.
`;
