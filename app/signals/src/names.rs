//! Finding things by the names that users type.

/// Why a name does not pick out one thing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NameError {
    /// Nothing has this name.
    #[error("there is no {kind} named {name:?}{hint}")]
    Unknown {
        /// What was looked for, such as "KPI".
        kind: &'static str,
        /// The name as typed.
        name: String,
        /// The nearest name, or the names that exist.
        hint: String,
    },
    /// Several things have this name in other letter cases.
    #[error("{0:?} could mean {1:?} or {2:?}: write it in the exact letter case")]
    Ambiguous(String, String, String),
}

/// The position of `name` among `known`, ignoring letter case and taking a space for an underscore where that is
/// unambiguous.
pub fn find<'a>(
    kind: &'static str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, NameError> {
    if let Some(exact) = known.clone().position(|candidate| candidate == name) {
        return Ok(exact);
    }
    let lower = name.to_lowercase();
    let plain = |name: &str| name.to_lowercase().replace(' ', "_");
    let wanted = plain(name);
    let mut alike = known.clone().enumerate().filter(|(_, candidate)| plain(candidate) == wanted);
    match (alike.next(), alike.next()) {
        (Some((position, _)), None) => Ok(position),
        (Some((_, one)), Some((_, other))) => Err(NameError::Ambiguous(name.into(), one.into(), other.into())),
        _ => Err(NameError::Unknown { kind, name: name.to_owned(), hint: hint(&lower, known) }),
    }
}

fn hint<'a>(lower: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let part = lower.len() > 2 && candidate.contains(lower);
        strsim::normalized_damerau_levenshtein(lower, &candidate) + if part { 0.5 } else { 0.0 }
    };
    let nearest = known.clone().map(|name| (likeness(name), name)).reduce(|a, b| if b.0 > a.0 { b } else { a });
    match nearest {
        Some((likeness, name)) if likeness > 0.5 => format!("; did you mean {name:?}?"),
        Some(_) => format!("; there are {}", crate::text::list(known, 8)),
        None => String::new(),
    }
}

/// `wish`, or else the first of `wish` with `joint` and 2, 3… after it that is not taken.
pub fn free(wish: &str, joint: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = (1..).map(|number| if number == 1 { wish.to_owned() } else { format!("{wish}{joint}{number}") });
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// The lower-case words of a name in any style: `cart_latencyP95` gives `cart`, `latency` and `p95`.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut after_lower = false;
    for letter in name.chars() {
        if letter.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The workload that Kubernetes named `pod` after: `cart`, for `cart-7d9f8b6c54-x2x4z` of a Deployment,
/// `cart-28916640-x2x4z` of a CronJob, `cart-x2x4z` of a DaemonSet or Job, and `cart-0` of a StatefulSet.
pub fn workload(pod: &str) -> &str {
    // Kubernetes draws its endings from these, so that they spell no word.
    let is_drawn = |part: &str| part.bytes().all(|letter| b"bcdfghjklmnpqrstvwxz2456789".contains(&letter));
    let is_number = |part: &str| part.bytes().all(|letter| letter.is_ascii_digit());
    let split = |name| str::rsplit_once(name, '-').filter(|(head, last)| !head.is_empty() && !last.is_empty());
    let Some((head, last)) = split(pod) else { return pod };
    if last.len() == 5 && is_drawn(last) {
        let is_revision = |part: &str| (6..=10).contains(&part.len()) && (is_drawn(part) || is_number(part));
        return split(head).filter(|(_, part)| is_revision(part)).map_or(head, |(name, _)| name);
    }
    // A name is cut to 63 letters before its ending, which can take the hyphen and part of the revision.
    let is_cut = pod.len() == 63 && last.len() > 5 && is_drawn(last);
    if is_cut || is_number(last) { head } else { pod }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lookup(name: &str) -> Result<usize, String> {
        find("KPI", name, ["latency", "Errors", "ERRORS"].into_iter()).map_err(|error| error.to_string())
    }

    #[test]
    fn letter_case_matters_only_between_twins() {
        assert_eq!([lookup("LATENCY"), lookup("ERRORS")], [Ok(0), Ok(2)]);
        assert!(lookup("errors").unwrap_err().contains("exact letter case"));
    }

    #[test]
    fn a_slip_is_answered_with_the_nearest_name() {
        assert_eq!(lookup("latncy").unwrap_err(), r#"there is no KPI named "latncy"; did you mean "latency"?"#);
        assert!(lookup("zzz").unwrap_err().ends_with("there are latency, Errors and ERRORS"));
    }

    #[test]
    fn a_pod_is_named_after_its_workload() {
        for ending in ["-7d9f8b6c54-x2x4z", "-28916640-x2x4z", "-x2x4z", "-0", "-12", ""] {
            for name in ["cart", "cart-v2", "redis-cache", "front-end-proxy"] {
                assert_eq!(workload(&format!("{name}{ending}")), name);
            }
        }
        let long = "a".repeat(50);
        assert_eq!(workload(&format!("{long}-7d9f8b6x2x4z")), long);
        assert_eq!(["", "-", "-0", "cart-"].map(workload), ["", "-", "-0", "cart-"]);
    }
}
