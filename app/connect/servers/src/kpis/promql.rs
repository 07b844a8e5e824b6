//! What must be known of a PromQL query to ask it honestly: its selectors, its windows and its variables.

use std::ops::Range;
use std::time::Duration;

use shakedown_signals::{Interval, Time, duration, scaled_decimal};

use super::tokens::Language::PromQl;
use super::tokens::{Kind, Token, edited, expanded, outermost, quoted, tokens};

/// Grafana's assumption, where the scrape interval is not known.
const USUAL_SCRAPE: Duration = Duration::from_secs(15);
const BEFORE_LABELS: &str = "by without on ignoring group_left group_right";
const KEYWORDS: &str = "and or unless bool atan2 offset inf nan default if ifnot keep_metric_names limit";
/// These look at the samples themselves. All but the first take a bare selector only in MetricsQL.
const READ_SAMPLES: &str = "timestamp rate irate increase delta";
/// With those that end in `_over_time`, the functions that keep the labels of a window's series.
const OVER_WINDOW: &str = "rate irate increase delta idelta deriv changes resets predict_linear holt_winters \
                           double_exponential_smoothing";
/// These tell of missing samples, which is no reason to hide their result.
const OF_PRESENCE: &str = "absent_over_time present_over_time count_over_time";

/// A place where a query reads stored series.
#[derive(Clone, Debug, PartialEq)]
pub struct Selector<'a> {
    /// Empty if it is given among the matchers, or not at all.
    pub metric: &'a str,
    matchers: &'a str,
    /// Its `offset` and `@`.
    modifiers: &'a str,
    outlasts: Option<Outlasting>,
}

/// How a selector gives values after the last sample of a series.
#[derive(Clone, Debug, PartialEq)]
enum Outlasting {
    /// The server repeats that sample. This is where the selector stands, with its modifiers.
    Repeated(Range<usize>),
    /// The call that stands there goes on while its window, if the length of that is known, holds samples.
    InCall(Range<usize>, Option<Duration>),
}

impl Selector<'_> {
    /// The selector alone, with `more` matchers, each of which ends in a comma.
    pub fn text(&self, more: &str) -> String {
        format!("{}{{{more}{}}}", self.metric, self.matchers)
    }
}

pub fn selectors(query: &str) -> Vec<Selector<'_>> {
    let all = tokens(query, PromQl);
    let is = |at: usize, words: &str| all.get(at).is_some_and(|token| token.is(words));
    let after = |from: usize, closer: &str| (from..all.len()).find(|&at| is(at, closer)).map(|at| at + 1);
    let (mut found, mut next) = (Vec::new(), 0);
    while let Some(token) = all.get(next) {
        let first = next;
        next += 1;
        if token.is(BEFORE_LABELS) {
            next = after(next, ")").filter(|_| is(next, "(")).unwrap_or(next);
            continue;
        }
        let is_metric = is_name(token) && !token.is(KEYWORDS) && !is(next, "( by without");
        if !is_metric && !token.is("{") {
            continue;
        }
        let (brace, mut matchers) = (first + usize::from(is_metric), "");
        if is(brace, "{") {
            let Some(end) = after(brace, "}") else { break };
            (next, matchers) = (end, &query[all[brace].end()..all[end - 1].start]);
        }
        let own_window = all.get(next).filter(|token| token.kind == Kind::Window && !token.text.contains(':'));
        next += usize::from(own_window.is_some());
        let plain_end = all[next - 1].end();
        while is(next, "offset @") {
            next += 2 + usize::from(is(next + 1, "- +"));
            next = all.len().min(next + if is(next, "(") { 2 } else { 0 });
        }
        let end = all[next - 1].end();
        let outlasts = match own_window {
            Some(own) => call_over_window(&all, first).map(|call| Outlasting::InCall(call, window(own))),
            None if all[..first].iter().rfind(|it| !it.is("(")).is_some_and(|it| it.is(READ_SAMPLES)) => None,
            None => Some(Outlasting::Repeated(token.start..end)),
        };
        let metric = if is_metric { token.text } else { "" };
        found.push(Selector { metric, matchers, modifiers: &query[plain_end..end], outlasts });
    }
    found
}

/// Where the call stands that takes the selector at `first`, if it makes a value of each series' window.
fn call_over_window(all: &[Token], first: usize) -> Option<Range<usize>> {
    let mut depth = 0_usize;
    let open = (1..first).rfind(|&at| {
        let encloses = depth == 0 && all[at].is("(");
        depth = (depth + usize::from(all[at].is(")"))).saturating_sub(all[at].is("(").into());
        encloses && is_name(&all[at - 1])
    })?;
    let name = all[open - 1];
    let fits = name.is(OVER_WINDOW) || (name.text.ends_with("_over_time") && !name.is(OF_PRESENCE));
    let outer = outermost(&all[open..]);
    let last = outer.get(2).filter(|token| token.is("keep_metric_names")).or(outer.get(1))?;
    fits.then(|| name.start..last.end())
}

fn is_name(token: &Token) -> bool {
    token.kind == Kind::Word && token.text.starts_with(|first: char| first.is_alphabetic() || "_:".contains(first))
}

/// `query`, such that a sample counts no longer than its selector's `lifetime`.
///
/// A server repeats a last sample for five minutes unless a failed scrape marked it stale, which does not happen to
/// pushed series, to those with timestamps of their own, or while the server is down. The selector itself stays in the
/// query, since `last_over_time` alone would ignore the marks that there are.
/// A function over a window goes on too, and a rate then sinks as if the service had recovered.
pub fn without_stale(query: &str, lifetime: impl Fn(&Selector) -> Option<Duration>) -> String {
    let mut edits = Vec::new();
    for selector in selectors(query) {
        let Some(lifetime) = lifetime(&selector) else { continue };
        let (text, modifiers) = (selector.text(""), selector.modifiers);
        let guard = format!(" and last_over_time({text}[{}]{modifiers}))", written(lifetime));
        match selector.outlasts {
            Some(Outlasting::Repeated(span)) => edits.push((span, format!("({text}{modifiers}{guard}"))),
            Some(Outlasting::InCall(call, window)) if window.is_none_or(|window| window > lifetime) => {
                edits.extend([(call.start..call.start, "(".to_owned()), (call.end..call.end, guard)]);
            }
            _ => {}
        }
    }
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    edited(query, edits)
}

/// `query` with Grafana's variables filled in, and with `@ start()` and `@ end()` tied to the whole `interval`.
pub fn filled(query: &str, interval: Interval, step: Duration, scrape: Option<Duration>) -> String {
    let scrape = scrape.unwrap_or(USUAL_SCRAPE);
    let query = expanded(query, PromQl, |name| {
        let (base, unit) = name.rsplit_once('_').filter(|(_, unit)| matches!(*unit, "ms" | "s")).unwrap_or((name, ""));
        let time = match base {
            "__rate_interval" => (step + scrape).max(scrape * 4),
            "__interval" => step,
            "__range" => interval.duration(),
            _ => return None,
        };
        Some(match unit {
            "ms" => time.as_millis().to_string(),
            "s" => time.as_secs().to_string(),
            _ => written(time),
        })
    });
    let all = tokens(&query, PromQl);
    let pins = all.array_windows().filter(|[at, end, ..]: &&[Token; 4]| at.is("@") && end.is("start end"));
    let time = |end: &Token| seconds(if end.is("start") { interval.start } else { interval.end });
    edited(&query, pins.map(|[_, end, _, closer]| (end.start..closer.end(), time(end))))
}

/// The windows that `query` looks back over.
pub fn windows(query: &str) -> Vec<Duration> {
    tokens(query, PromQl).iter().filter(|token| token.kind == Kind::Window).filter_map(window).collect()
}

/// The length of `[5m]` or `[5m:1m]`.
pub fn window(token: &Token) -> Option<Duration> {
    length(token.text.trim_matches(['[', ']']).split(':').next()?)
}

/// A duration as the query languages write it, which is also in weeks, years or plain seconds.
pub fn length(text: &str) -> Option<Duration> {
    let days =
        |unit: char, days: u32| duration::parse(&format!("{}d", text.strip_suffix(unit)?)).ok()?.checked_mul(days);
    let plain = || Some(Duration::from_nanos(scaled_decimal(text.trim(), 9)?.try_into().ok()?));
    duration::parse(text).ok().or_else(|| days('w', 7)).or_else(|| days('y', 365)).or_else(plain)
}

/// A duration that all the query languages read: none takes a fraction.
pub fn written(time: Duration) -> String {
    if time.subsec_millis() == 0 { format!("{}s", time.as_secs()) } else { format!("{}ms", time.as_millis()) }
}

/// Unix seconds, to the millisecond.
pub fn seconds(time: Time) -> String {
    format!("{:.3}", time.seconds())
}

/// Whether PromQL takes `name` without quotes.
pub fn is_plain(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_:".contains(letter))
}

/// A label's name as it is written in a query.
pub fn label(name: &str) -> String {
    if is_plain(name) && !name.contains(':') { name.to_owned() } else { quoted(name, PromQl) }
}

/// The selector of all series of `metric`, whatever that is called.
pub fn metric(name: &str) -> String {
    let is_reserved =
        || [KEYWORDS, BEFORE_LABELS].iter().any(|words| tokens(name, PromQl).iter().any(|it| it.is(words)));
    if is_plain(name) && !is_reserved() { name.to_owned() } else { format!("{{__name__={}}}", quoted(name, PromQl)) }
}

/// A regular expression that matches just `text`, in Go's syntax and in Rust's.
pub fn literal(text: &str) -> String {
    let escape = |letter: char| r"\.+*?()|[]{}^$".contains(letter).then_some('\\').into_iter().chain([letter]);
    text.chars().flat_map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_outlasts_a_last_sample_is_guarded() {
        let guarded = |query| without_stale(query, |_| Some(Duration::from_secs(2)));
        for query in [
            "sum by (le, up) (rate(a{b=\"} c\"}[2s] offset 5m)) / on(x) group_left(y) vector(1e-3) # up",
            "timestamp(up) > bool Inf",
            "time() - timestamp(((up)))",
            "absent_over_time(up[5m])",
        ] {
            assert_eq!(guarded(query), query);
        }
        assert_eq!(guarded("max(a:b) without (c)"), "max((a:b{} and last_over_time(a:b{}[2s]))) without (c)");
        assert_eq!(guarded("-{a='b'} offset -1h"), "-({a='b'} offset -1h and last_over_time({a='b'}[2s] offset -1h))");
        assert_eq!(
            guarded("sum(quantile_over_time(scalar(q), (a[1m] offset 1h)))"),
            "sum((quantile_over_time(scalar((q{} and last_over_time(q{}[2s]))), (a[1m] offset 1h)) \
             and last_over_time(a{}[2s] offset 1h)))"
        );
        assert_eq!(guarded("deriv(a[5m:1m])"), "deriv((a{} and last_over_time(a{}[2s]))[5m:1m])");
    }

    #[test]
    fn variables_are_filled_in_as_grafana_would() {
        let interval = Interval { start: Time::from_secs(100), end: Time::from_secs(700) };
        let query = r#"a{b="$__interval"}[$__rate_interval:${__interval}] @ end() / $__range_s"#;
        let filled = |step| filled(query, interval, Duration::from_millis(step), Some(Duration::from_secs(5)));
        assert_eq!(filled(1_500), r#"a{b="$__interval"}[20s:1500ms] @ 700.000 / 600"#);
        assert_eq!(windows(&filled(60_000)), [Duration::from_secs(65)]);
    }
}
