//! The texts that log records and spans refer to by position.

use shakedown_signals::{Symbol, Symbols};

use super::blob::Flaw;

/// The symbol of each text, in the order of the texts, which is also the order of the symbols.
pub struct Positions(Vec<Symbol>);

impl Positions {
    pub fn intern<T: AsRef<str>>(texts: &[T]) -> (Symbols, Self) {
        let mut symbols = Symbols::default();
        let positions = texts.iter().map(|text| symbols.intern(text.as_ref())).collect();
        (symbols, Self(positions))
    }

    pub fn of(&self, symbols: impl Iterator<Item = Symbol>) -> Result<Vec<u32>, Flaw> {
        let position = |symbol| self.0.binary_search(&symbol).map(|position| position as u32).map_err(|_| unknown());
        symbols.map(position).collect()
    }

    pub fn symbol(&self, position: u32) -> Result<Symbol, Flaw> {
        self.0.get(position as usize).copied().ok_or_else(unknown)
    }
}

fn unknown() -> Flaw {
    "a record refers to a text that is not there".into()
}
