//! What the word under the cursor could become.

use shakedown_hypothesis::{FUNCTIONS, KEYWORDS, Part, Pattern, RunEvent, Scope, quoted};

/// The most completions that are offered.
const MOST: usize = 12;

/// What could stand in place of `word`, the unfinished word that follows `before`. Those that start with it come first.
pub fn completions<'a>(before: &str, word: &str, kpis: impl Iterator<Item = &'a str>) -> Vec<String> {
    let is_wording = Scope::opens(before) && before.matches('{').count() <= before.matches('}').count();
    let mut offers: Vec<String> = Vec::new();
    if is_wording {
        let parts = Pattern::ALL.into_iter().flat_map(Pattern::parts).filter_map(|part| match part {
            Part::Words(words) | Part::Chain(words) => Some(words),
            _ => None,
        });
        offers.extend(parts.chain(["within", "between", "without", "in between", "until"]).map(str::to_owned));
    } else {
        offers.extend(kpis.map(quoted));
        offers.extend(KEYWORDS.into_iter().chain(RunEvent::ALL.map(RunEvent::name)).map(str::to_owned));
        offers.extend(FUNCTIONS.map(|function| format!("{function}(")));
        offers.extend(
            ["Globally,", "Before {", "After {", "Between {"]
                .into_iter()
                .filter(|_| before.trim().is_empty())
                .map(str::to_owned),
        );
    }
    let word = word.to_lowercase();
    let mut seen = std::collections::HashSet::new();
    let position =
        |offer: &String| offer.to_lowercase().find(&word).filter(|&at| at == 0 || (!is_wording && word.len() > 1));
    offers.retain(|offer| position(offer).is_some() && seen.insert(offer.clone()));
    // A word that is already whole needs no help, and a list would swallow the next key.
    if word.is_empty() || offers.iter().any(|offer| offer.to_lowercase() == word) {
        return Vec::new();
    }
    offers.sort_by_key(|offer| position(offer) != Some(0));
    offers.truncate(MOST);
    offers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_offered_depends_on_where_the_cursor_is() {
        let offers = |before, word| completions(before, word, ["cart_latency", "late orders"].into_iter());
        assert_eq!(offers("always ", "lat"), ["cart_latency", "\"late orders\""]);
        assert_eq!(offers("Globally, if {", "cart"), ["cart_latency"]);
        assert_eq!(offers("Globally, {a} ", "rep"), ["repeatedly every"]);
        assert_eq!((offers("", "glo"), offers("", "always")), (vec!["Globally,".to_owned()], vec![]));
    }
}
