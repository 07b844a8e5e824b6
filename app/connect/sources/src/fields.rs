//! Finds a field or column by any of the names that tools give it.

use shakedown_signals::names;

use crate::dates;

/// Names of the trace's id.
pub const TRACE: &str = "traceid xb3traceid oteltraceid mdctraceid contexttraceid tr trace";
/// Names of the service.
pub const SERVICE: &str = "servicename service resourceservicename resourceattributesservicename processservicename \
                           localendpointservicename microservicename microservice svc app application appname";
const POD: &str = "podname pod k8spodname kubernetespodname";
/// What Kubernetes makes up the ends of pods' names from: it has no vowels.
const GENERATED: &str = "bcdfghjklmnpqrstvwxz2456789";

/// The position among `names` of the first of the `wanted` ones. Only letters and digits count, in either case.
pub fn position<'a>(wanted: &str, names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    wanted.split(' ').find_map(|wanted| names.clone().position(|name| is_spelling(name, wanted)))
}

/// Like [`position`], for columns whose names may end in a unit of time, as `start_time_unix_nano` does.
pub fn timed_position<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<usize> {
    let bare = |name: &str| {
        let unit = dates::stated_scale(name).map(|(unit, _)| unit);
        let is_kept = |word: &String| Some(word.as_str()) != unit && !["unix", "utc", "in"].contains(&word.as_str());
        names::words(name).into_iter().filter(is_kept).collect()
    };
    position(wanted, names.map(bare).collect::<Vec<String>>().iter().map(String::as_str))
}

fn is_spelling(name: &str, wanted: &str) -> bool {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    letters.map(|letter| letter.to_ascii_lowercase()).eq(wanted.chars())
}

/// The field that tells the service.
#[derive(Clone, Copy)]
pub struct ServiceField {
    pub position: usize,
    is_pod: bool,
}

impl ServiceField {
    pub fn find<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Option<Self> {
        let field = |wanted, is_pod| Some(Self { position: position(wanted, names.clone())?, is_pod });
        field(SERVICE, false).or_else(|| field(POD, true))
    }

    /// The service that the field's value stands for.
    pub fn service(self, value: &str) -> &str {
        if self.is_pod { workload(value) } else { value }
    }
}

/// `cart`, for the pods `cart-5b67c48447-mv5hb`, `cart-mv5hb` and `cart-0`.
fn workload(pod: &str) -> &str {
    let without = |name, lengths: std::ops::RangeInclusive<usize>, letters: &str| {
        let (rest, end) = str::rsplit_once(name, '-')?;
        (lengths.contains(&end.len()) && end.chars().all(|letter| letters.contains(letter))).then_some(rest)
    };
    match without(pod, 5..=5, GENERATED) {
        Some(owner) => without(owner, 6..=10, GENERATED).unwrap_or(owner),
        None => without(pod, 1..=4, "0123456789").unwrap_or(pod),
    }
}
