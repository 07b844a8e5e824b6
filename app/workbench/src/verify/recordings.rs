//! Judges hypotheses on what a project holds, or on what sources have.

use std::time::Duration;

use shakedown_definitions::source::Telemetry;
use shakedown_definitions::{About, Hypothesis};
use shakedown_hypothesis::{Options, Sampling, Verdict};
use shakedown_signals::{Interval, names, text};
use shakedown_store::{Parts, Project};

use super::{Pending, VerifyReport, Wanted, read_all};
use crate::spec::queries;
use crate::telemetry::{Import, Imported};
use crate::{Annotations, Cancel, Error, options_for};

/// Judges each of `wanted` on the newest stand-alone recording of `project`, or the newest of this `name`.
pub fn verify_stored(
    project: &Project,
    name: Option<&str>,
    annotations: &Annotations,
    wanted: &[Wanted],
    options: &Options,
) -> Result<VerifyReport, Error> {
    let mut all = project.recordings()?;
    let refuse = |cause: String| Error::in_file(project.path(), cause);
    if let Some(name) = name {
        let mut known: Vec<String> = all.iter().map(|stored| stored.name.clone()).collect();
        known.sort();
        known.dedup();
        let found = names::find("recording", name, known.iter().map(String::as_str));
        let found = found.map_err(|error| refuse(error.to_string()))?;
        all.retain(|stored| stored.name == known[found]);
    }
    let stored = all.pop().ok_or_else(|| refuse("it holds no recording: make one with `record`".to_owned()))?;
    let own: Vec<Wanted> = stored.hypotheses.iter().map(|it| Wanted::Formula(it.claim.clone())).collect();
    let pending = read_all(if wanted.is_empty() { &own } else { wanted })?;
    let mut recording = project.recording(stored.id, Parts::Kpis)?;
    annotations.apply(&mut recording).map_err(refuse)?;
    let kept = sampled_as(&stored.about, options);
    let options =
        if options.sampling == Sampling::Measured { kept } else { Options { sampling: options.sampling, ..kept } };
    let judged = pending.iter().map(|pending| pending.judge(&recording, &options));
    let judged = judged.collect::<Result<_, _>>().map_err(|error| refuse(error.to_string()))?;
    let notes = [format!("The recording is {:?}.", stored.name)].into_iter().chain(stored.about.notes);
    Ok(VerifyReport::new(judged, notes.collect()))
}

fn sampled_as(about: &About, options: &Options) -> Options {
    let known = Options { is_strict: options.is_strict, ..options_for(about) };
    if options.sampling == Sampling::OnChange { Options { sampling: Sampling::OnChange, ..known } } else { known }
}

/// The sources to judge hypotheses on.
#[derive(Clone, Debug)]
pub struct SourceData {
    /// A hypothesis file that names the kind of one of them asks it its own queries.
    pub telemetry: Telemetry,
    /// The range, which such a file need not be given.
    pub interval: Option<Interval>,
    /// The time between samples.
    pub step: Option<Duration>,
    /// What to add to all that is read.
    pub annotations: Annotations,
}

/// One import, with its title and the hypotheses that were judged on it.
pub type Judged = (Imported, String, Vec<Hypothesis>);

impl SourceData {
    /// Reads the sources and judges each of `wanted`. If a query finds nothing, the verdict is never "holds".
    pub fn verify(
        &self,
        wanted: &[Wanted],
        options: &Options,
        cancel: &Cancel,
        report: impl Fn(f64, &str) + Sync,
    ) -> Result<(VerifyReport, Vec<Judged>), Error> {
        let pending = read_all(wanted)?;
        let plans = pending.iter().map(|pending| self.plan(pending)).collect::<Result<Vec<_>, _>>()?;
        let (mut done, mut judged, mut hypotheses) = (Vec::new(), Vec::<Judged>::new(), Vec::new());
        for (pending, plan @ (import, is_its_own)) in pending.iter().zip(&plans) {
            let position = done.iter().position(|earlier| *earlier == plan).unwrap_or(done.len());
            if position == done.len() {
                let read =
                    if *is_its_own { queries::read(import, cancel, &report) } else { import.run(cancel, &report) };
                let mut imported = read?;
                self.annotations.apply(&mut imported.recording).map_err(Error::Refused)?;
                judged.push((imported, import.title(), Vec::new()));
                done.push(plan);
            }
            let (imported, _, claims) = &mut judged[position];
            let mut judgement =
                pending.judge(&imported.recording, &sampled_as(&imported.about, options)).map_err(|error| {
                    if imported.about.empty.is_empty() {
                        error
                    } else {
                        Error::Refused(format!("{error}\n{}", lack(imported)))
                    }
                })?;
            if judgement.verdict == Verdict::Inconclusive && !imported.about.empty.is_empty() {
                judgement.reason = format!("{} {}", lack(imported), judgement.reason);
            }
            claims.push(Hypothesis::new(&judgement.name, &judgement.claim));
            hypotheses.push(judgement);
        }
        let notes = judged.iter().flat_map(|(imported, ..)| imported.about.notes.clone()).collect();
        Ok((VerifyReport::new(hypotheses, notes), judged))
    }

    /// What is read for one hypothesis, and whether the queries are its own.
    fn plan(&self, pending: &Pending) -> Result<(Import, bool), Error> {
        if let Pending::Spec(what, spec) = pending {
            let mut servers = self.telemetry.sources.iter().filter(|it| Some(it.kind) == queries::server_kind(spec));
            if let Some(server) = servers.next() {
                let import = match servers.next() {
                    None => queries::import(spec, server, self.interval, self.step),
                    Some(_) => Err("several sources could answer its queries: choose one".to_owned()),
                };
                return import.map(|import| (import, true)).map_err(|cause| Error::Refused(format!("{what}: {cause}")));
            }
            if let Some(kind) = queries::server_kind(spec) {
                return Err(Error::Refused(format!(
                    "{what}: its queries are for {}, and no source is one",
                    kind.title()
                )));
            }
        }
        let interval = self.interval.ok_or_else(|| Error::Refused("give the range, as in --from now-1h".to_owned()))?;
        Ok((Import { telemetry: self.telemetry.clone(), interval, step: self.step }, false))
    }
}

fn lack(imported: &Imported) -> String {
    format!("Nothing was found for {}.", text::list(&imported.about.empty, 4))
}
