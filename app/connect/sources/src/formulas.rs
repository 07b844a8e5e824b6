//! Keeps a spreadsheet from running a name, which may come from any server, as a formula.

use std::borrow::Cow;

/// The name, with an apostrophe before it if it starts like a formula.
pub fn guard(name: &str) -> Cow<'_, str> {
    if needs_guard(name) { format!("'{name}").into() } else { name.into() }
}

/// The reverse of [`guard`].
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|name| needs_guard(name)).unwrap_or(cell)
}

/// Apostrophes that the name has of its own are looked past, so that it never reads as a guarded one.
fn needs_guard(name: &str) -> bool {
    name.trim_start_matches('\'').starts_with(|c: char| "=+-@＝＋－＠".contains(c) || c.is_whitespace())
}
