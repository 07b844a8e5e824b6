//! Keeps account of which parts of a file were used, and reports the rest.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;

use crate::node::Node;
use crate::variables::Variables;

/// How far a value is accounted for. Each state outranks those before it.
#[derive(Clone, Default, PartialEq, PartialOrd)]
pub enum State {
    #[default]
    Untouched,
    /// Its members are accounted for one by one.
    Entered,
    /// All of it carries over.
    Used,
    /// None of it does, as this line of the report says.
    LeftOut(String),
}

#[derive(Clone, Default)]
struct Entry {
    state: State,
    notes: Vec<String>,
}

pub struct Ledger {
    pub variables: Variables,
    /// By the address of the value, as the documents never move.
    entries: RefCell<HashMap<*const Value, Entry>>,
}

impl Ledger {
    pub fn new(variables: Variables) -> Self {
        Self { variables, entries: RefCell::default() }
    }

    pub fn mark(&self, value: &Value, state: State) {
        let mut entries = self.entries.borrow_mut();
        let entry = entries.entry(value).or_default();
        if state > entry.state {
            entry.state = state;
        }
    }

    pub fn note(&self, value: &Value, line: String) {
        let mut entries = self.entries.borrow_mut();
        let notes = &mut entries.entry(value).or_default().notes;
        if !notes.contains(&line) {
            notes.push(line);
        }
    }
}

/// A line for each thing under `node` that was changed, left out or never read. None holds a control character.
pub fn report(node: &Node<'_>) -> Vec<String> {
    let Entry { state, mut notes } = node.ledger.entries.borrow().get(&(node.value as _)).cloned().unwrap_or_default();
    match state {
        State::LeftOut(line) => notes = vec![line],
        State::Entered => notes.extend(node.members().iter().flat_map(|(_, member)| report(member))),
        State::Untouched if !node.is_blank() => notes.push(node.line("left out, as it has no counterpart here")),
        _ => {}
    }
    notes.into_iter().map(|line| line.replace(char::is_control, " ")).collect()
}
