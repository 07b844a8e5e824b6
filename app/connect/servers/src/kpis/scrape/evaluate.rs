//! The value of an expression at each scrape.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use shakedown_signals::{Time, stats};

use super::expression::Expression;
use super::page::Page;
use crate::Problem;
use crate::kpis::answer::Labels;
use crate::kpis::combine::Total;

type Vector = BTreeMap<Labels, f64>;

/// One scrape.
pub struct Moment<'a> {
    pub page: &'a Page,
    /// The moment that it stands for.
    pub due: Time,
    pub taken: Time,
    /// The same two times of the last scrape that succeeded.
    pub previous: Option<(Time, Time)>,
}

enum Value {
    Number(f64),
    Vector(Vector),
}

impl Expression {
    /// Must be asked once for each scrape, in order.
    pub fn series(&mut self, moment: &Moment) -> Result<Vector, Problem> {
        Ok(match self.value(moment)? {
            Value::Number(number) => Vector::from([(Labels::new(), number)]),
            Value::Vector(vector) => vector,
        })
    }

    fn value(&mut self, moment: &Moment) -> Result<Value, Problem> {
        Ok(Value::Vector(match self {
            Self::Number(number) => return Ok(Value::Number(*number)),
            Self::Selector(selector) => selector.select(moment.page).cloned().collect(),
            Self::Rate(selector, rate) => {
                let of = |(labels, count): &(Labels, f64)| Some((labels.clone(), rate.next(labels, *count, moment)?));
                selector.select(moment.page).filter_map(of).collect()
            }
            Self::Aggregate { way, labels, keeps, of } => {
                let mut groups: BTreeMap<Labels, Total> = BTreeMap::new();
                for (mut key, value) in of.series(moment)? {
                    key.retain(|name, _| labels.contains(name) == *keeps);
                    groups.entry(key).or_default().add(value, *way);
                }
                groups.into_iter().map(|(key, total)| (key, total.value(*way))).collect()
            }
            Self::Quantile(share, of) => {
                let mut histograms: BTreeMap<Labels, Vec<(f64, f64)>> = BTreeMap::new();
                for (mut key, count) in of.series(moment)? {
                    let bound = key.remove("le").and_then(|bound| bound.parse().ok());
                    let bound = bound.ok_or_else(|| Problem("histogram_quantile needs the label le".to_owned()))?;
                    histograms.entry(key).or_default().push((bound, count));
                }
                histograms.into_iter().map(|(key, buckets)| (key, quantile(*share, buckets))).collect()
            }
            Self::Binary(b'o' | b'O', sides) => {
                let first = sides[0].series(moment)?;
                sides[1].series(moment)?.into_iter().chain(first).collect()
            }
            Self::Binary(operator, sides) => {
                return Ok(arithmetic(*operator, sides[0].value(moment)?, sides[1].value(moment)?));
            }
        }))
    }
}

fn arithmetic(operator: u8, left: Value, right: Value) -> Value {
    let apply = |a: f64, b: f64| match operator {
        b'+' => a + b,
        b'-' => a - b,
        b'*' => a * b,
        _ => a / b,
    };
    Value::Vector(match (left, right) {
        (Value::Number(a), Value::Number(b)) => return Value::Number(apply(a, b)),
        (Value::Number(a), Value::Vector(all)) => all.into_iter().map(|(key, b)| (key, apply(a, b))).collect(),
        (Value::Vector(all), Value::Number(b)) => all.into_iter().map(|(key, a)| (key, apply(a, b))).collect(),
        (Value::Vector(all), Value::Vector(others)) => {
            all.into_iter().filter_map(|(key, a)| others.get(&key).map(|&b| (key, apply(a, b)))).collect()
        }
    })
}

/// Interpolates within the bucket that holds the quantile, from upper bounds and cumulative counts.
fn quantile(share: f64, mut buckets: Vec<(f64, f64)>) -> f64 {
    buckets.sort_by(|a, b| a.0.total_cmp(&b.0));
    let total = match buckets[..] {
        [_, .., (f64::INFINITY, total)] if total > 0.0 => total,
        _ => return f64::NAN,
    };
    let mut below = (buckets[0].0.min(0.0), 0.0);
    for (bound, count) in buckets {
        if count >= share * total && count > below.1 && bound.is_finite() {
            return stats::between(below.0, bound, (share * total - below.1) / (count - below.1));
        } else if bound.is_finite() {
            below = (bound, count);
        }
    }
    below.0
}

/// How fast counters grow.
pub struct Rate {
    window: Duration,
    counters: BTreeMap<Labels, Counter>,
}

#[derive(Default)]
struct Counter {
    last: f64,
    /// Its growth so far, through any resets.
    grown: f64,
    /// When each scrape within the window was due and taken, and the growth by then.
    recent: VecDeque<(Time, Time, f64)>,
}

impl Rate {
    pub fn over(window: Duration) -> Self {
        Self { window, counters: BTreeMap::new() }
    }

    fn next(&mut self, labels: &Labels, count: f64, moment: &Moment) -> Option<f64> {
        if count.is_nan() {
            return None;
        }
        // A counter that has just appeared stood at zero before: the first failures of a service must count.
        let born = || moment.previous.map(|(due, taken)| (due, taken, 0.0)).into_iter().collect();
        let counter =
            self.counters.entry(labels.clone()).or_insert_with(|| Counter { recent: born(), ..Default::default() });
        counter.grown += if count < counter.last { count } else { count - counter.last };
        counter.last = count;
        while counter.recent.pop_front_if(|(due, ..)| *due + self.window < moment.due).is_some() {}
        let oldest = counter.recent.front().copied();
        counter.recent.push_back((moment.due, moment.taken, counter.grown));
        oldest.map(|(_, taken, grown)| (counter.grown - grown) / moment.taken.seconds_since(taken))
    }
}

#[cfg(test)]
mod tests {
    use super::super::expression::parse;
    use super::*;

    /// The sum of what `query` gives for each of `pages`, which are a second apart.
    fn values(query: &str, pages: &[&str]) -> Vec<Option<f64>> {
        let (mut expression, mut previous) = (parse(query).unwrap(), None);
        let value = |(second, page): (i64, &&str)| {
            let due = Time::from_secs(second);
            let moment =
                Moment { page: &Page::parse(page).unwrap(), due, taken: due, previous: previous.replace((due, due)) };
            expression.series(&moment).unwrap().into_values().reduce(|a, b| a + b)
        };
        (0..).zip(pages).map(value).collect()
    }

    #[test]
    fn a_rate_goes_on_through_a_reset_and_counts_a_new_series_from_zero() {
        let rates = values("rate(a[2s])", &["a 100", "a 110", "a 4", "a 10", "", "a 14"]);
        assert_eq!(rates, [None, Some(10.0), Some(7.0), Some(5.0), None, Some(2.0)]);
        assert_eq!(values("rate(a[2s])", &["", "a 3"]), [None, Some(3.0)]);
    }

    #[test]
    fn quantiles_sums_and_arithmetic_are_those_of_promql() {
        let page = "h{le=\"1\"} 2\nh{le=\"3\"} 6\nh{le=\"+Inf\"} 8\na{x=\"1\",y=\"p\"} 1\na{x=\"2\",y=\"p\"} 3\n";
        for (query, value) in [
            ("histogram_quantile(0.125, h)", 0.5),
            ("histogram_quantile(0.5, h)", 2.0),
            ("histogram_quantile(0.99, h)", 3.0),
            ("1 + 2 * -avg(a) without (x) - 1e-1 / 2e-1", -3.5),
            ("(sum by (y) (b) or 0 * sum by (y) (a)) / sum by (y) (a)", 0.0),
            ("max(a{x=~'1|2', x!=\"2\"}) or min(a) + 7", 1.0),
        ] {
            assert_eq!(values(query, &[page]), [Some(value)], "{query}");
        }
        for query in ["topk(1, a)", "a > 1", "rate(a)", "sum(a", "a offset 1m", "{x=\"1\"}", "a / on(y) a", ""] {
            assert!(parse(query).is_err(), "{query}");
        }
    }
}
