//! Joins two lists of hypotheses that were edited apart, so that neither side's work is lost.

use shakedown_definitions::Hypothesis;
use shakedown_signals::names;

/// `wish`, with a number after it if one of `others` has that name.
pub fn free_name(wish: &str, others: &[Hypothesis]) -> String {
    let wish = Some(wish.trim()).filter(|wish| !wish.is_empty()).unwrap_or(Hypothesis::UNNAMED);
    names::free(wish, " ", |name| others.iter().any(|other| other.name == name))
}

/// `ours`, followed by what `theirs` has added or changed since both were `base`.
pub fn merged(base: &[Hypothesis], ours: &[Hypothesis], theirs: &[Hypothesis]) -> Vec<Hypothesis> {
    let mut all = ours.to_vec();
    for hypothesis in theirs.iter().filter(|it| !base.contains(it) && !ours.contains(it)) {
        all.push(Hypothesis { name: free_name(&hypothesis.name, &all), ..hypothesis.clone() });
    }
    all
}

/// The same, but what we left as it was and they removed or changed does not come back.
pub fn merged_as_equals(base: &[Hypothesis], ours: &[Hypothesis], theirs: &[Hypothesis]) -> Vec<Hypothesis> {
    let standing: Vec<_> = ours.iter().filter(|it| !base.contains(it) || theirs.contains(it)).cloned().collect();
    merged(base, &standing, theirs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_removal_holds_and_their_additions_and_edits_stay() {
        let list =
            |pairs: &[(&str, &str)]| pairs.iter().map(|(name, claim)| Hypothesis::new(name, claim)).collect::<Vec<_>>();
        let (base, ours) = (list(&[("a", "1"), ("b", "2")]), list(&[("a", "3")]));
        let theirs = list(&[("a", "4"), ("b", "2"), ("c", "5")]);
        assert_eq!(merged(&base, &ours, &theirs), list(&[("a", "3"), ("a 2", "4"), ("c", "5")]));
        assert_eq!(merged(&base, &ours, &base), ours);
        assert_eq!(merged_as_equals(&base, &base, &ours), ours);
    }
}
