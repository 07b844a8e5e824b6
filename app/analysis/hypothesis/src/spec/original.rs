//! What the Transient Behavior Verifier judges in place of each of its sentences.
//!
//! Its formulas are those of the Timescales benchmark, and differ from the catalogue at the edges of scopes and in
//! what a response is. A sentence keeps the catalogue's meaning here; these only tell when the two would disagree.

use crate::{Bounds, Pattern, Scope, Sentence, Slot};

pub fn formula(sentence: &Sentence) -> Option<String> {
    let [q, r, p, s] = [Slot::Q, Slot::R, Slot::P, Slot::S].map(|slot| format!("({})", sentence.slot(slot)));
    let (bounds, every) = (sentence.bounds, Bounds::within(sentence.time));
    let wanted = if sentence.pattern == Pattern::Absence { format!("(not {p})") } else { p.clone() };
    let at_end = |owed: String| format!("({r} and not {q} and once {q}) -> ({owed})");
    let response = || {
        let overdue = Bounds { lower: bounds.upper?, upper: None };
        Some(format!("({s} -> once{bounds} {p}) and not ((not {s}) since{overdue} {p})"))
    };
    let body = match (sentence.pattern, sentence.scope) {
        (Pattern::Absence | Pattern::Universality, Scope::After) => {
            format!("(once{bounds} {q}) -> ({wanted} since {q})")
        }
        (Pattern::Absence | Pattern::Universality, Scope::Before) => format!("{r} -> historically{bounds} {wanted}"),
        (Pattern::Absence | Pattern::Universality, Scope::Between) => at_end(format!("{wanted} since{bounds} {q}")),
        (Pattern::Recurrence, Scope::Globally) => format!("once{every} {p}"),
        (Pattern::Recurrence, Scope::Between) => at_end(format!("(once{every} ({p} or {q})) since {q}")),
        (Pattern::Response, Scope::Globally) => response()?,
        (Pattern::Response, Scope::Between) => at_end(format!("({}) since {q}", response()?)),
        _ => return None,
    };
    Some(format!("always ({body})"))
}
