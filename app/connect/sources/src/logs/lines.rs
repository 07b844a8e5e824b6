//! From lines to records: a record takes in the lines that continue it.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::Offset;
use regex::Regex;
use serde::Deserialize;
use shakedown_signals::Time;
use shakedown_signals::text::count;

use super::line::{pattern, without_colours};
use super::stamp::{self, Stamp};
use super::{LogLine, Sink};
use crate::cells::DecimalMark;
use crate::dates;
use crate::error::Problem;

/// How far a file's clock may be ahead of UTC.
const ZONES: Duration = Duration::from_secs(86_400);
const DOCKER_PART: usize = 16_384;

static CRI: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9]\S+ std(?:out|err) [FP]( |$)"));
static DAY_OR_MONTH_FIRST: LazyLock<Regex> = LazyLock::new(|| pattern("^[0-9]{1,2}[/-][0-9]{1,2}[/-]"));
/// A line of a stack trace of Java's, .NET's, Node's, Python's or Go's.
static FRAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:\s+at |\s+File "|\s+\.\.\. [0-9]+ |\t| {4}[a-z_]|Caused by: |Traceback \()"#));

/// A line, or a part of one, as a container runtime stores it.
#[derive(Deserialize)]
pub struct Wrapped {
    #[serde(rename = "log")]
    pub text: String,
    time: String,
    stream: String,
}

pub fn unwrap_docker(line: &str) -> Option<Wrapped> {
    let mut wrapped: Wrapped = line.contains("\"stream\"").then(|| serde_json::from_str(line).ok())??;
    // Log shippers drop the line end, so only a text as long as Docker's parts may go on.
    if wrapped.text.len() < DOCKER_PART {
        wrapped.text.push('\n');
    }
    Some(wrapped)
}

/// The text ends with a line end unless more of the line follows, as Docker has it.
fn unwrap_cri(line: &str) -> Option<Wrapped> {
    let head = CRI.find(line)?.as_str();
    let mut words = head.split(' ');
    let (time, stream) = (words.next()?.to_owned(), words.next()?.to_owned());
    let end = if words.next()? == "F" { "\n" } else { "" };
    Some(Wrapped { text: [&line[head.len()..], end].concat(), time, stream })
}

/// Whether the line starts a record that tells its time.
pub fn is_record(line: &str) -> bool {
    stamp::split(line).is_some() || LogLine::parse(line).time.is_some()
}

struct Draft {
    number: usize,
    /// `None` for JSON that tells no time.
    stamp: Option<Stamp>,
    line: LogLine,
}

#[derive(Default)]
struct Drafts {
    drafts: Vec<Draft>,
    /// Lines that come before any record.
    strays: usize,
    /// Lines that continue a record.
    joined: usize,
}

impl Drafts {
    fn start(&mut self, number: usize, stamp: Option<Stamp>, line: LogLine) {
        if stamp.is_some() || !self.drafts.is_empty() {
            self.drafts.push(Draft { number, stamp, line });
        } else {
            self.strays += 1;
        }
    }

    fn extend(&mut self, text: &str) {
        match self.drafts.last_mut() {
            Some(last) => {
                last.line.message.extend(["\n", text.trim_end()]);
                self.joined += 1;
            }
            None => self.strays += 1,
        }
    }

    /// Adds text whose time stood before it or around it, as it does on each line of a container's stack trace.
    fn add_stamped(&mut self, number: usize, stamp: Stamp, text: &str) {
        if FRAME.is_match(text) && !self.drafts.is_empty() {
            self.extend(text);
        } else {
            self.start(number, Some(stamp), LogLine::parse(text.trim_start()));
        }
    }

    fn add(&mut self, number: usize, text: &str) {
        if let Some((stamp, rest)) = stamp::split(text) {
            return self.add_stamped(number, stamp, rest);
        }
        let mut line = LogLine::parse(text);
        match line.time.take() {
            Some(time) => self.start(number, Some(Stamp::Whole(time)), line),
            None if text.starts_with("{\"") => self.start(number, None, line),
            None => self.extend(text),
        }
    }
}

/// A JSON list of records, as one line for each.
fn listed(text: &str) -> Option<String> {
    let is_list = text.trim_start().strip_prefix('[')?.trim_start().starts_with('{');
    let records: Vec<serde_json::Value> = is_list.then(|| serde_json::from_str(text).ok())??;
    Some(records.iter().map(|record| format!("{record}\n")).collect())
}

fn gather(text: &str) -> Drafts {
    let mut drafts = Drafts::default();
    // A runtime cuts long lines into parts, and those of its two streams may alternate.
    let mut open: [Option<(usize, Wrapped)>; 2] = [None, None];
    for (number, line) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
        // Java writes a narrow space before AM and PM, and text from a chat has unbreakable ones.
        let line = without_colours(line).replace(['\u{a0}', '\u{202f}'], " ");
        if let Some(part) = unwrap_cri(&line).or_else(|| unwrap_docker(&line)) {
            let slot = &mut open[usize::from(part.stream == "stderr")];
            match slot {
                Some((_, whole)) => whole.text += &part.text,
                None => *slot = Some((number, part)),
            }
            if let Some((number, whole)) = slot.take_if(|(_, whole)| whole.text.ends_with('\n')) {
                drafts.add_stamped(number, Stamp::Whole(whole.time), &whole.text);
            }
        } else if !line.trim().is_empty() && !line.starts_with("```") {
            drafts.add(number, &line);
        }
    }
    for (number, part) in open.into_iter().flatten() {
        drafts.add_stamped(number, Stamp::Whole(part.time), &part.text);
    }
    drafts
}

/// Reads the text of a file that was last written at `saved`, and returns the notes.
pub fn read(text: &str, saved: Time, sink: &mut Sink) -> Result<Vec<String>, Problem> {
    let Drafts { drafts, strays, joined } = gather(listed(text).as_deref().unwrap_or(text));
    // Programs that share a file each have their own spelling, and only a whole column tells day from month.
    let mut times: Vec<Option<Time>> = drafts.iter().map(|draft| time_of(draft.stamp.as_ref()?, saved)).collect();
    let (mut places, mut cells) = (Vec::new(), Vec::new());
    for (place, draft) in drafts.iter().enumerate().filter(|&(place, _)| times[place].is_none()) {
        match &draft.stamp {
            Some(Stamp::Whole(cell)) => cells.push(cell.trim()),
            Some(Stamp::Yearless { day, clock }) => {
                return Err(Problem::at(draft.number, format!("{day}{clock} is not a time")));
            }
            None => continue,
        }
        places.push(place);
    }
    let settled = dates::read_times("", &cells, DecimalMark::Point)
        .map_err(|(cell, cause)| Problem::at(drafts[places[cell]].number, cause))?;
    places.into_iter().zip(settled).for_each(|(place, time)| times[place] = Some(time));

    let having = |test: fn(&Option<Stamp>) -> bool| drafts.iter().filter(|draft| test(&draft.stamp)).count();
    let notes = [
        (strays, "left out", "line", "before the first that tells its time"),
        (joined, "joined", "line", "to the record before, as a stack trace is"),
        (having(Option::is_none), "gave", "record", "without a time that of the record before"),
        (having(|it| matches!(it, Some(Stamp::Yearless { .. }))), "took the year of", "record", "from the file's date"),
    ];
    let mut last = Time::ZERO;
    for (draft, time) in drafts.into_iter().zip(times) {
        last = time.unwrap_or(last);
        sink.add(last, &draft.line);
    }
    let notes = notes.into_iter().filter(|&(amount, ..)| amount > 0);
    Ok(notes.map(|(amount, before, noun, after)| format!("{before} {} {after}", count(amount, noun))).collect())
}

/// The time, unless other lines are needed to tell it.
fn time_of(stamp: &Stamp, saved: Time) -> Option<Time> {
    let alone = |cell: &str| dates::read_times("", &[cell], DecimalMark::Point).ok()?.pop();
    match stamp {
        Stamp::Whole(cell) if DAY_OR_MONTH_FIRST.is_match(cell) => None,
        Stamp::Whole(cell) => alone(cell.trim()).filter(|time| time.is_date()),
        Stamp::Yearless { day, clock } => {
            let latest = saved + ZONES;
            let year = Offset::UTC.to_datetime(Timestamp::from_nanosecond(latest.nanos().into()).ok()?).year();
            // The 29th of February may be some years back.
            (year - 8..=year)
                .rev()
                .filter_map(|year| alone(&format!("{day}{year} {clock}")))
                .find(|&time| time <= latest)
        }
    }
}
