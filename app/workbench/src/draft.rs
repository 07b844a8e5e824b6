//! A hypothesis while it is put together in a form: where it starts from, its conditions, and completions.

mod complete;
mod condition;
mod intent;

use std::cmp::Reverse;

pub use complete::completions;
pub use condition::{Condition, Level, Measure, Test, starting_level};
pub use intent::Intent;
use shakedown_definitions::{KpiMeaning, KpiRules, Role};
use shakedown_hypothesis::{Bounds, Claim, Part, Sentence, Slot, Step};
use shakedown_signals::{Recording, Series};

/// A sentence whose slots may still be empty.
pub type Draft = Sentence<Condition>;

/// The form of a claim that was written as a sentence.
pub fn draft_of(claim: &Claim) -> Option<Draft> {
    let mut draft = claim.sentence()?.map(|formula| Condition::of(formula));
    for slot in [Slot::Q, Slot::R, Slot::P, Slot::S] {
        if !draft.parts().any(|part| part == Part::Slot(slot)) {
            draft.slots[slot as usize] = Condition::default();
        }
    }
    furnish(&mut draft);
    Some(draft)
}

/// The form of `text`, if that is a sentence whose slots are each a formula or still empty.
pub fn draft_of_text(text: &str) -> Option<Draft> {
    const STAND_IN: &str = "a_slot_that_is_empty";
    let empty = format!("{{{}}}", Condition::default());
    let draft = draft_of(&Claim::parse(&text.replace(&empty, &format!("{{{STAND_IN}}}"))).ok()?)?;
    Some(
        draft.map(|condition| if condition.to_string() == STAND_IN { Condition::default() } else { condition.clone() }),
    )
}

/// The KPI to start from: one of this `role` that decides, and of several percentiles the 95th. Among services, it is
/// the one with the fewest gaps and then the highest values, which is likely to lie near the edge.
pub fn likeliest_kpi<'a>(recording: &'a Recording, rules: &KpiRules, role: Role) -> Option<&'a str> {
    let names: Vec<&str> = recording.series.iter().map(Series::name).collect();
    let rank = |(series, meaning): &(&Series, KpiMeaning)| {
        let some = || series.values().iter().step_by(series.values().len() / 64 + 1).filter(|value| value.is_finite());
        // Floats that are not negative are ordered like their bits.
        let height = some().map(|value| value.abs()).sum::<f64>().to_bits();
        (meaning.role != role, !meaning.decides, !series.name().ends_with("95"), Reverse((some().count(), height)))
    };
    recording.series.iter().zip(rules.meanings(&names)).min_by_key(rank).map(|(series, _)| series.name())
}

/// Gives `draft` what its pattern needs and it still lacks, other than conditions.
pub fn furnish(draft: &mut Draft) {
    if draft.chain.is_empty() && draft.parts().any(|part| matches!(part, Part::Chain(_))) {
        draft.chain.push(Step::default());
    }
    if draft.time.is_zero() {
        draft.time = intent::DEADLINE;
    }
}

/// `bounds` with or without each end. An end that is new starts at a usual value.
pub fn with_ends(bounds: Bounds, has_lower: bool, has_upper: bool) -> Bounds {
    let upper = bounds.upper.unwrap_or(bounds.lower + intent::DEADLINE);
    let lower = if bounds.lower.is_zero() { upper / 3 } else { bounds.lower };
    Bounds { lower: if has_lower { lower } else { Bounds::NONE.lower }, upper: has_upper.then_some(upper) }
}

/// Whether every slot that the wording uses is filled.
pub fn is_complete(draft: &Draft) -> bool {
    let is_filled = |condition: &Option<Condition>| condition.as_ref().is_none_or(Condition::is_filled);
    draft.parts().all(|part| match part {
        Part::Slot(slot) => draft.slot(slot).is_filled(),
        Part::Without => is_filled(&draft.without),
        Part::Chain(_) => draft.chain.iter().all(|step| step.event.is_filled() && is_filled(&step.without)),
        _ => true,
    })
}

/// After an edit of `before`: an answer that was the opposite of its trigger stays so.
pub fn keep_opposite(before: &Draft, draft: &mut Draft) {
    if before.slot(Slot::S) == draft.slot(Slot::S)
        && before.slot(Slot::P).opposite().as_ref() == Some(before.slot(Slot::S))
        && let Some(opposite) = draft.slot(Slot::P).opposite()
    {
        draft.slots[Slot::S as usize] = opposite;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_comes_back_from_its_form_unchanged() {
        for condition in [
            "latency > 250ms",
            "mean(\"reply time\", 30s) <= 2 * normal(\"reply time\")",
            "percentile(a, 99, 60s) != -3",
            "rate(a, 5s) < 1%",
            "falls(a)",
            "healthy",
            "fault_ends",
            "a / b > 2 and c",
        ] {
            let text = format!("Globally, it is never the case that {{{condition}}} holds within 5s.");
            let draft = draft_of(&Claim::parse(&text).unwrap()).unwrap();
            assert_eq!((draft.to_string(), is_complete(&draft)), (text, true));
            assert_eq!(matches!(draft.slot(Slot::P), Condition::Typed(_)), condition.contains(" and "), "{condition}");
        }
    }

    #[test]
    fn a_recovery_follows_the_threshold_of_its_trigger() {
        let read = |text| draft_of(&Claim::parse(text).unwrap()).unwrap();
        let before = read("Globally, if {a > 1} then in response {a <= 1}.");
        let mut edited = read("Globally, if {b >= 7} then in response {a <= 1}.");
        keep_opposite(&before, &mut edited);
        assert_eq!(edited.slot(Slot::S).to_string(), "b < 7");
    }
}
