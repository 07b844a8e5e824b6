//! Hypothesis files of the Transient Behavior Verifier.

use std::time::Duration;

use shakedown_hypothesis::{Claim, Imported, Options, Spec, Verdict, verify};

use crate::traces::each_second;

fn import(kind: &str, text: &str, extra: &str) -> Result<Imported, String> {
    let spec = format!(
        r#"specification = "{text}"
        specification_type = "{kind}"
        {extra}
        measurement_points = [{{ measurement_name = "a" }}, {{ measurement_name = "b" }}, {{ measurement_name = "rt", measurement_column = "reply time" }}]
        predicates_info = [
            {{ predicate_name = "slow", predicate_logic = "biggerEqual", predicate_comparison_value = "0.5" }},
            {{ predicate_name = "up", predicate_logic = "trendUpward" }},
            {{ predicate_name = "off", predicate_logic = "equal", predicate_comparison_value = "False" }},
        ]"#
    );
    toml::from_str::<Spec>(&spec).unwrap().import(Duration::from_secs(5)).map_err(|error| error.to_string())
}

#[test]
fn formulas_keep_the_precedence_and_direction_of_their_format() {
    for (theirs, ours) in [
        ("always(slow(rt) -> once[0,2] up(a))", r#"always ("reply time" >= 0.5 -> once[0s,10s] rises_or_stays(a))"#),
        ("always(a) -> b", "always (a -> b)"),
        ("always(a -> b -> off(a))", "always ((a -> b) -> a == 0)"),
        ("always(!a && b || always[1,inf] b)", "always ((not a and b) or historically[5s,inf] b)"),
        ("a -> b since pre a", "eventually (always ((a -> b) since (previously a)))"),
    ] {
        assert_eq!(import("mtl", theirs, "").unwrap().claim, ours);
    }
    assert_eq!(
        import("mtl", "always(a) since[0,1] b", "future-mtl = 'true'").unwrap().claim,
        "(always a) until[0s,5s] b"
    );
}

#[test]
fn what_the_format_would_swallow_is_an_error() {
    for (text, cause) in [
        ("always(a > 3)", "expected `)`, but found `>`"),
        ("always(a) until b", "but found `until`"),
        ("once[0,1.5] a", "a whole number of rows"),
        ("always(slow(rt)", "never closed: add `)`"),
        ("always(slwo(rt))", r#"no predicate named "slwo""#),
    ] {
        let error = import("mtl", text, "").unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_response_has_the_catalogue_s_meaning_where_the_original_formula_differs() {
    let text = "Globally, if {a} [has occurred] then in response {b} [eventually holds] between 0 and 1 time units.";
    let Imported { claim, original, .. } = import("psp", text, "").unwrap();
    assert_eq!(claim, "Globally, if {a} has occurred then in response {b} eventually holds within 5s.");
    let unprovoked = each_second(&[("a", &[0.0, 0.0, 0.0]), ("b", &[0.0, 1.0, 0.0])]);
    let verdict = |text: &str| verify(&Claim::parse(text).unwrap(), &unprovoked, &Options::default()).unwrap().verdict;
    assert_eq!([verdict(&claim), verdict(&original.unwrap())], [Verdict::Holds, Verdict::Violated]);
}
