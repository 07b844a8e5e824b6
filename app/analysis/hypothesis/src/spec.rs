//! Imports the hypothesis JSON of the Transient Behavior Verifier.

mod mtl;
mod original;

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use shakedown_signals::{duration, names};

use crate::syntax::Cursor;
use crate::{Comparison, Formula, Function, HypothesisError, Operand, Place, Term, Trend};

/// A hypothesis file of the Transient Behavior Verifier. Fields that do not bear on the verdict are ignored.
#[derive(Clone, Debug, Deserialize)]
pub struct Spec {
    /// The formula or sentence.
    pub specification: String,
    /// What the author calls it.
    #[serde(default)]
    pub behavior_description: String,
    specification_type: String,
    #[serde(rename = "future-mtl", default)]
    future: Option<Scalar>,
    #[serde(default)]
    predicates_info: Vec<Predicate>,
    /// Where the data comes from: `csv`, `remote-csv`, `misim`, `prometheus` or `influx`.
    #[serde(default)]
    pub measurement_source: String,
    /// The measurements that the predicates are applied to.
    #[serde(default)]
    pub measurement_points: Vec<Point>,
    /// The table, for the source `remote-csv`.
    #[serde(rename = "remote-csv-address", default)]
    pub csv_address: Option<String>,
    /// The folder of tables, for the source `misim`.
    #[serde(rename = "remote-misim-address", default)]
    pub misim_address: Option<String>,
}

/// One measurement of a [`Spec`].
#[derive(Clone, Debug, Deserialize)]
pub struct Point {
    /// What the specification calls it.
    pub measurement_name: String,
    /// Its column, in a table.
    #[serde(default)]
    pub measurement_column: Option<String>,
    /// Its query, for a server.
    pub measurement_query: Option<String>,
    start_time: Option<Scalar>,
    end_time: Option<Scalar>,
    steps: Option<Scalar>,
}

impl Point {
    /// Its `start_time`, `end_time` and `steps`, as they are written.
    pub fn range(&self) -> [Option<String>; 3] {
        [&self.start_time, &self.end_time, &self.steps].map(|field| field.as_ref().map(Scalar::text))
    }

    /// The KPI that it stands for.
    pub fn kpi(&self) -> &str {
        self.measurement_column.as_ref().unwrap_or(&self.measurement_name).trim()
    }
}

#[derive(Clone, Debug, Deserialize)]
struct Predicate {
    predicate_name: String,
    predicate_logic: String,
    #[serde(default)]
    predicate_comparison_value: Option<Scalar>,
}

/// The format writes every leaf as a string, and people also write numbers and booleans bare.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a number, true or false")]
enum Scalar {
    Text(String),
    Number(f64),
    Flag(bool),
}

impl Scalar {
    fn text(&self) -> String {
        match self {
            Self::Text(text) => text.trim().to_owned(),
            Self::Number(number) => number.to_string(),
            Self::Flag(flag) => flag.to_string(),
        }
    }

    fn number(&self) -> Option<f64> {
        match self {
            Self::Text(text) if text.trim().eq_ignore_ascii_case("true") => Some(1.0),
            Self::Text(text) if text.trim().eq_ignore_ascii_case("false") => Some(0.0),
            Self::Text(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
            Self::Number(number) => Some(*number),
            Self::Flag(flag) => Some(f64::from(*flag)),
        }
    }
}

/// A [`Spec`] in Shakedown's own words.
#[derive(Clone, Debug, PartialEq)]
pub struct Imported {
    /// The formula, fully bracketed, or the sentence.
    pub claim: String,
    /// For a sentence, the formula that the Transient Behavior Verifier would judge in its place.
    pub original: Option<String>,
    /// What was assumed.
    pub notes: Vec<String>,
}

const COMPARISONS: [&str; 6] = ["bigger", "biggerEqual", "smaller", "smallerEqual", "equal", "notEqual"];
const TRENDS: [&str; 4] = ["trendUpwardStrict", "trendUpward", "trendDownwardStrict", "trendDownward"];

impl Spec {
    /// Translates it. Its bounds count rows, which lie `step` apart. Errors point into [`Spec::specification`].
    pub fn import(&self, step: Duration) -> Result<Imported, HypothesisError> {
        let mut cursor = Cursor::new(&self.specification)?;
        cursor.row_step = Some(step);
        let mut notes = Vec::new();
        let (claim, original, is_timed) = match self.specification_type.to_lowercase().as_str() {
            "psp" => {
                let sentence = cursor.sentence(&|cursor| mtl::Reader::new(self, false).condition(cursor))?;
                let is_timed =
                    sentence.parts().any(|part| part == crate::Part::Time) || sentence.bounds != crate::Bounds::NONE;
                (sentence.to_string(), original::formula(&sentence), is_timed)
            }
            "mtl" | "tbv" => {
                let is_future = self.future.is_some();
                if self.future.as_ref().is_some_and(|flag| flag.number() == Some(0.0)) {
                    notes.push("`future-mtl` is on whenever the key is there, whatever its value.".to_owned());
                }
                let formula = mtl::Reader::new(self, is_future).whole(&mut cursor)?;
                (formula.to_string(), None, self.specification.contains('['))
            }
            other => {
                return Err(HypothesisError::whole(format!("specification_type must be mtl or psp, not {other:?}")));
            }
        };
        if is_timed {
            notes.push(format!("Its bounds count rows, which are taken to be {} apart.", duration::format(step)));
        }
        Ok(Imported { claim, original, notes })
    }

    /// The KPIs of its measurements.
    pub fn kpis(&self) -> impl Iterator<Item = &str> {
        self.measurement_points.iter().map(Point::kpi)
    }

    /// The KPI behind a measurement's name.
    fn measurement(&self, name: &str) -> Result<Term, String> {
        let known = self.measurement_points.iter().map(|point| point.measurement_name.as_str());
        let point =
            &self.measurement_points[names::find("measurement", name, known).map_err(|error| error.to_string())?];
        Ok(Term::kpi(point.kpi()))
    }

    /// The predicate `name`, applied to `measured`.
    fn predicate(&self, name: &str, measured: Term) -> Result<Operand, String> {
        let known = self.predicates_info.iter().map(|predicate| predicate.predicate_name.as_str());
        let predicate =
            &self.predicates_info[names::find("predicate", name, known).map_err(|error| error.to_string())?];
        let logics = COMPARISONS.into_iter().chain(TRENDS).chain(["boolean"]);
        let logic =
            names::find("predicate_logic", &predicate.predicate_logic, logics).map_err(|error| error.to_string())?;
        Ok(Arc::new(
            match (Comparison::ALL.get(logic), logic.checked_sub(COMPARISONS.len()).and_then(|at| Trend::ALL.get(at))) {
                (Some(&comparison), _) => {
                    let limit = predicate.predicate_comparison_value.as_ref().and_then(Scalar::number);
                    let limit =
                        limit.ok_or_else(|| format!("{name} needs a number as its predicate_comparison_value"))?;
                    Formula::Compare(measured, comparison, Term::Number(limit, String::new(), Place::default()))
                }
                (_, Some(&trend)) => Formula::NonZero(Term::Call(Function::Trend(trend), Box::new(measured))),
                _ => Formula::NonZero(measured),
            },
        ))
    }
}
