//! Interned text, so that a million records name their service in four bytes each.

use std::collections::HashMap;
use std::ops::Index;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A text's position in its [`Symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Symbol(u32);

/// Each distinct text once, in order of first use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<Arc<str>>", into = "Vec<Arc<str>>")]
pub struct Symbols {
    texts: Vec<Arc<str>>,
    positions: HashMap<Arc<str>, Symbol>,
}

impl Symbols {
    /// The symbol of `text`, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(&symbol) = self.positions.get(text) {
            return symbol;
        }
        let (symbol, text) = (Symbol(self.texts.len() as u32), Arc::<str>::from(text));
        self.texts.push(text.clone());
        self.positions.insert(text, symbol);
        symbol
    }
}

impl Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.0 as usize]
    }
}

impl From<Vec<Arc<str>>> for Symbols {
    fn from(texts: Vec<Arc<str>>) -> Self {
        Self { positions: texts.iter().cloned().zip((0..).map(Symbol)).collect(), texts }
    }
}

impl From<Symbols> for Vec<Arc<str>> {
    fn from(symbols: Symbols) -> Self {
        symbols.texts
    }
}
