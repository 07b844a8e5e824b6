//! What a source answers: the outcome of its test, and a live look at the query that is edited.

use std::sync::Arc;

use egui::{ScrollArea, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::source::{KpiQuery, ServiceMap, Source};
use shakedown_workbench::plot::{Chart, TimeAxis};
use shakedown_workbench::signals::{Interval, Recording, text};
use shakedown_workbench::telemetry::Probe;
use shakedown_workbench::{Error, Job, Tone, Wake};

use super::session::Session;
use crate::plot::View;
use crate::records::Records;
use crate::widgets::{badge, button, caption, error, prose, section, unless_stale, warnings};

/// How long typing must pause before the server is asked, in seconds.
const PAUSE: f64 = 0.35;
/// The most KPIs that are plotted.
const MOST: usize = 12;

struct Seen {
    recording: Arc<Recording>,
    notes: Vec<String>,
    axis: TimeAxis,
    charts: Vec<Chart>,
}

type Question = (Vec<KpiQuery>, Interval, ServiceMap);

#[derive(Default)]
pub struct Preview {
    question: Option<Question>,
    /// When the question changed, until it is asked.
    changed: Option<f64>,
    job: Option<Job<Seen>>,
    seen: Option<Result<Seen, Error>>,
    view: View,
    records: Records,
}

pub fn ui(
    ui: &mut Ui,
    source: &Source,
    session: &mut Session,
    services: &ServiceMap,
    interval: Option<Interval>,
    wake: &Wake,
) {
    let Some(probe) = session.probe(source).cloned() else {
        let offers_to_connect = !source.kpis.is_empty();
        match session.failure() {
            _ if session.is_testing() => drop(ui.weak("Connecting…")),
            Some(failure) => error(ui, &failure.to_string()),
            None => drop(prose(
                ui,
                caption("What the source answers appears here. Nothing is asked of it until you test the connection."),
            )),
        }
        if offers_to_connect && !session.is_testing() && button(ui, Icon::PlugZap, "Connect").clicked() {
            session.test(source, wake);
        }
        return;
    };
    ui.horizontal(|ui| badge(ui, Tone::Good, section("Connected")));
    prose(ui, &probe.found);
    match &session.found {
        _ if session.is_finding() => drop(ui.weak("Looking for KPIs…")),
        Some(Ok((words, notes))) => {
            prose(ui, words);
            ui.push_id("found", |ui| warnings(ui, notes));
        }
        Some(Err(failure)) => error(ui, &failure.to_string()),
        None => {}
    }
    let kpis = Vec::from_iter(source.kpis.get(session.query).filter(|kpi| !kpi.query.trim().is_empty()).cloned());
    if let Some(interval) = interval.filter(|_| !source.kind.has_kpis() || !kpis.is_empty()) {
        ui.separator();
        session.preview.ask(ui, probe, (kpis, interval, services.clone()), wake);
        let is_behind = session.preview.job.is_some() || session.preview.changed.is_some();
        unless_stale(ui, "preview", is_behind, |ui| session.preview.ui(ui, wake));
    }
}

impl Preview {
    fn ask(&mut self, ui: &Ui, probe: Arc<Probe>, question: Question, wake: &Wake) {
        let now = ui.input(|input| input.time);
        if self.question.as_ref() != Some(&question) {
            // Dropping the job stops its requests.
            (self.changed, self.job, self.question) = (Some(now), None, Some(question.clone()));
        }
        if self.changed.take_if(|changed| now - *changed >= PAUSE || !ui.text_edit_focused()).is_some() {
            let (kpis, interval, services) = question;
            self.job = Some(Job::spawn(wake, move |reporter| {
                let imported = probe.preview(&kpis, interval, &services, &reporter.cancel)?;
                let (recording, axis) = (&imported.recording, TimeAxis::of(&imported.recording));
                let charts = recording
                    .series
                    .iter()
                    .take(MOST)
                    .filter_map(|it| Chart::of_kpi(recording, it.name(), axis.origin));
                Ok(Seen {
                    charts: charts.collect(),
                    axis,
                    recording: imported.recording.into(),
                    notes: imported.about.notes,
                })
            }));
        }
        self.changed.inspect(|_| ui.request_repaint_after_secs(PAUSE as f32));
        if let Some(seen) = Job::finished(&mut self.job) {
            (self.seen, self.view) = (Some(seen), View::default());
        }
    }

    fn ui(&mut self, ui: &mut Ui, wake: &Wake) {
        let Seen { recording, notes, axis, charts } = match &self.seen {
            Some(Ok(seen)) => seen,
            Some(Err(failure)) => return error(ui, &failure.to_string()),
            None => return,
        };
        warnings(ui, notes);
        if charts.is_empty() {
            ui.horizontal(|ui| self.records.tabs_ui(ui, recording));
            if !self.records.ui(ui, recording, wake) {
                ui.weak("Nothing was found in a quick look at this range.");
            }
            return;
        }
        let all = text::count(recording.series.len(), "KPI");
        ui.label(caption(if recording.series.len() > MOST {
            format!("The first {MOST} of {all}, in coarse steps")
        } else {
            format!("{all}, in coarse steps")
        }));
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let height = if charts.len() < 3 { 140.0 } else { 56.0 };
            self.view.show(ui, "Preview", axis, |ui, stack| {
                charts.iter().for_each(|chart| _ = stack.chart_ui(ui, chart, height))
            });
        });
    }
}
