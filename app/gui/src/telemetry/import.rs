//! The last step: which sources, at what step, how large that is, what the services are called, and the import itself.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use egui::{Grid, ScrollArea, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::source::{ServiceMap, Source, Telemetry};
use shakedown_workbench::signals::{Interval, duration, text};
use shakedown_workbench::telemetry::{Estimate, Import, Imported};
use shakedown_workbench::{Error, Job, Wake};

use crate::widgets::{button, caption, error, field, prose, section, text_field, warning};

/// An import with its name, while it waits for another try at saving. What a metrics page showed cannot be read again.
#[derive(Clone, Default)]
pub struct Unsaved(Arc<Mutex<Option<(String, Imported)>>>);

impl Unsaved {
    pub fn slot(&self) -> MutexGuard<'_, Option<(String, Imported)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct ImportStep {
    pub unsaved: Unsaved,
    is_retried: bool,
    name: String,
    step: String,
    /// The names of the sources that are not to be read.
    left_out: BTreeSet<String>,
    /// What the estimate is for.
    estimated: Option<Import>,
    estimating: Option<Job<Estimate>>,
    estimate: Option<Result<Estimate, Error>>,
    job: Option<Job<(String, Imported), (f64, String)>>,
    progress: (f64, String),
    failure: Option<String>,
}

impl ImportStep {
    fn import(&self, telemetry: &Telemetry, interval: Interval) -> Result<Import, String> {
        let step = Some(self.step.trim()).filter(|step| !step.is_empty()).map(duration::parse).transpose();
        let read = telemetry.sources.iter().filter(|source| !self.left_out.contains(&source.name));
        let telemetry = Telemetry {
            sources: read.map(Source::without_blank_queries).collect(),
            services: telemetry.services.clone(),
        };
        Ok(Import { telemetry, interval, step: step.map_err(|error| error.to_string())? })
    }

    pub fn start(&mut self, telemetry: &Telemetry, interval: Result<Interval, String>, wake: &Wake) {
        let import = interval.and_then(|interval| self.import(telemetry, interval));
        (self.failure, self.progress, self.estimating) = (import.as_ref().err().cloned(), Default::default(), None);
        let name = Some(self.name.trim().to_owned()).filter(|name| !name.is_empty());
        self.job = import.ok().map(|import| {
            Job::spawn(wake, move |reporter| {
                let imported =
                    import.run(&reporter.cancel, |share, words| reporter.report((share, words.to_owned())))?;
                Ok((name.unwrap_or_else(|| import.title()), imported))
            })
        });
    }

    pub fn stop(&self) {
        self.job.as_ref().inspect(|job| job.cancel().request());
    }

    pub fn progress(&self) -> Option<(f32, String)> {
        self.job.as_ref().map(|_| (self.progress.0 as f32, self.progress.1.clone()))
    }

    pub fn update(&mut self) -> Option<Result<(String, Imported), String>> {
        if std::mem::take(&mut self.is_retried) {
            return self.unsaved.slot().take().map(Ok);
        }
        if let Some(progress) = self.job.iter().flat_map(Job::progress).last() {
            self.progress = progress;
        }
        let result = Job::finished(&mut self.job).filter(|result| !matches!(result, Err(Error::Cancelled)))?;
        Some(result.map_err(|failure| self.failure.insert(failure.to_string()).clone()))
    }

    pub fn form_ui(&mut self, ui: &mut Ui, telemetry: &Telemetry) {
        self.failure.as_ref().inspect(|failure| error(ui, failure));
        self.is_retried |=
            self.unsaved.slot().is_some() && button(ui, Icon::Save, "Save the last import again").clicked();
        ui.label(section("Read from"));
        for source in &telemetry.sources {
            let mut is_read = !self.left_out.contains(&source.name);
            ui.horizontal(|ui| {
                if ui.checkbox(&mut is_read, &source.name).changed() && !self.left_out.remove(&source.name) {
                    self.left_out.insert(source.name.clone());
                }
                ui.add(
                    egui::Label::new(caption(
                        source.without_blank_queries().check().err().unwrap_or_else(|| source.address.clone()),
                    ))
                    .truncate(),
                );
            });
            for command in source.access.commands().filter(|_| is_read) {
                prose(ui, caption(format!("Its login runs: {command}")));
            }
        }
        field(ui, "Step", "The scrape interval, or 15s", &mut self.step);
        field(ui, "Name of the recording", "Its range", &mut self.name);
    }

    /// `tested` tells for each source whether it has answered. Only then is it asked without a click.
    pub fn estimate_ui(
        &mut self,
        ui: &mut Ui,
        telemetry: &mut Telemetry,
        tested: &[bool],
        interval: Option<Interval>,
        wake: &Wake,
    ) {
        // The services' names do not change the size.
        let bare = Telemetry { services: ServiceMap::default(), ..telemetry.clone() };
        let import = interval.and_then(|interval| self.import(&bare, interval).ok());
        let is_trusted =
            telemetry.sources.iter().zip(tested).all(|(it, is_tested)| *is_tested || self.left_out.contains(&it.name));
        ui.label(section("Size"));
        if import != self.estimated && self.job.is_none() {
            (self.estimating, self.estimate) = (None, None);
            if (is_trusted && !ui.text_edit_focused()) || button(ui, Icon::Scale, "Estimate the size").clicked() {
                self.estimated.clone_from(&import);
                self.estimating =
                    import.map(|import| Job::spawn(wake, move |reporter| import.estimate(&reporter.cancel)));
            }
        }
        self.estimate = Job::finished(&mut self.estimating).or(self.estimate.take());
        match &self.estimate {
            Some(Ok(estimate)) => {
                prose(ui, estimate.to_string());
                estimate.problems.iter().for_each(|problem| warning(ui, problem));
                services_ui(ui, &estimate.services, &mut telemetry.services);
            }
            Some(Err(failure)) => error(ui, &failure.to_string()),
            None if self.estimating.is_some() => drop(ui.weak("Taking a quick look at each source…")),
            None => {}
        }
    }
}

fn services_ui(ui: &mut Ui, seen: &BTreeSet<String>, map: &mut ServiceMap) {
    let known: BTreeSet<String> = seen.iter().chain(map.0.values().flatten()).cloned().collect();
    if known.is_empty() {
        return;
    }
    ui.add_space(8.0);
    ui.label(section("Services"));
    prose(ui, caption("Where sources spell one service differently, give the spellings one name."));
    let joins = map.likely_joins(&known.iter().map(String::as_str).collect::<Vec<_>>());
    let words =
        format!("Join {} that look{} alike", text::count(joins.len(), "name"), if joins.len() == 1 { "s" } else { "" });
    if !joins.is_empty() && button(ui, Icon::Merge, &words).clicked() {
        joins.into_iter().for_each(|(name, service)| map.set(name, service));
    }
    let known: Vec<&String> = known.iter().collect();
    ui.spacing_mut().item_spacing.y = 4.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, crate::theme::ROW, known.len(), |ui, rows| {
        Grid::new("services").min_col_width(200.0).spacing([8.0, 4.0]).show(ui, |ui| {
            for name in &known[rows] {
                let mut service = map.given(name).unwrap_or_default().to_owned();
                ui.label(*name);
                if text_field(ui, &format!("Name for {name}"), name, &mut service, 200.0).changed() {
                    map.set(name, &service);
                }
                ui.end_row();
            }
        });
    });
}
