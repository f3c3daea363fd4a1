export function parseRow(line) {
  const [name, month] = line.split(',');
  return { name, month };
}
