const DAY = 24 * 60 * 60 * 1000;

export function daysLate(due, returned) {
  return Math.max(0, Math.ceil((returned - due) / DAY));
}
