//! The KPIs of a recording, to look at before there is a hypothesis.

use egui::Ui;
use shakedown_workbench::plot::{Chart, TimeAxis};
use shakedown_workbench::signals::{Recording, Series, text};
use shakedown_workbench::{Latest, Wake};

use super::editor::Sample;
use crate::plot::View;
use crate::widgets::{bar, caption, matches, text_field};

/// The most KPIs that are plotted at once.
const MOST: usize = 4;

#[derive(Default)]
pub struct Browser {
    filter: String,
    charts: Latest<(Vec<String>, Sample), (TimeAxis, Vec<Chart>)>,
    view: View,
}

impl Browser {
    fn found<'a>(&self, recording: &'a Recording) -> impl Iterator<Item = &'a str> {
        recording.series.iter().map(Series::name).filter(|name| matches(&self.filter, name))
    }

    /// The KPI that the user searched for, if they did.
    pub fn sought<'a>(&self, recording: &'a Recording) -> Option<&'a str> {
        self.found(recording).next().filter(|_| !self.filter.trim().is_empty())
    }

    pub fn ui(&mut self, ui: &mut Ui, sample: &Sample, wake: &Wake) {
        let (found, Sample { recording, side, .. }) = (self.found(&sample.recording).count(), sample.clone());
        let names: Vec<String> = self.found(&sample.recording).take(MOST).map(str::to_owned).collect();
        self.charts.update(wake, (names.clone(), sample.clone()), move || {
            let axis = TimeAxis::of(&recording);
            let charts = names.iter().filter_map(|name| Chart::of_kpi(&recording, name, axis.origin));
            let charts = charts.map(|chart| chart.of_version(side)).collect();
            Ok((axis, charts))
        });
        let Some(Ok((axis, charts))) = self.charts.result() else { return };
        let filter = |ui: &mut Ui| {
            text_field(ui, "Find KPIs", "Find KPIs", &mut self.filter, 200.0);
            let all = text::count(found, "KPI");
            ui.label(caption(if found > MOST { format!("the first {MOST} of {all}") } else { all }));
        };
        bar(ui, filter, |ui| self.view.buttons_ui(ui, "KPIs", axis));
        self.view
            .show(ui, "KPIs", axis, |ui, stack| charts.iter().for_each(|chart| _ = stack.chart_ui(ui, chart, 72.0)));
    }
}
