//! What a table cannot say of itself: when the fault held, and what its KPIs are measured in.

use std::sync::Arc;

use egui::{CollapsingHeader, Key, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::{KpiRules, Role};
use shakedown_workbench::draft::likeliest_kpi;
use shakedown_workbench::hypothesis::{Claim, Sampling};
use shakedown_workbench::plot::{Chart, Span, TimeAxis};
use shakedown_workbench::signals::{Interval, Recording, Series, Unit, text};
use shakedown_workbench::{Annotations, Latest, Sheet, Wake};

use crate::plot::View;
use crate::widgets::{button, caption, choice, error, prose, text_field, warnings};

type Plotted = (TimeAxis, Chart);

#[derive(Default)]
pub struct AboutData {
    /// The fault's ends as they are typed; `None` until they are first shown.
    ends: Option<[String; 2]>,
    is_logged_on_change: bool,
    failure: Option<String>,
    chart: Latest<(String, Option<Interval>), Option<Plotted>>,
    view: View,
}

fn fault_of(recording: &Recording) -> Option<Interval> {
    recording.faults().next().map(|fault| fault.interval)
}

impl AboutData {
    pub fn sampling(&self) -> Sampling {
        if self.is_logged_on_change { Sampling::OnChange } else { Sampling::Measured }
    }

    /// `claim` tells which KPIs are of interest. Returns whether `sheet` changed.
    pub fn ui(&mut self, ui: &mut Ui, sheet: &mut Sheet, claim: &str, wake: &Wake) -> bool {
        let recording = sheet.recording.clone();
        let samples = recording.series.iter().map(|series| series.values().len()).max().unwrap_or(0);
        let (kpis, samples) = (text::count(recording.series.len(), "KPI"), text::count(samples, "sample"));
        let verb = if fault_of(&recording).is_some() { "Change" } else { "Set" };
        let mut annotations = Annotations::default();
        let header = CollapsingHeader::new(format!("{kpis}, {samples}. {verb} the fault and units"));
        header.id_salt(("about", &sheet.name)).show(ui, |ui| {
            let claim = Claim::parse(claim).ok();
            let named = claim.iter().flat_map(|claim| claim.formula().kpis());
            let used: Vec<&Series> = named.filter_map(|kpi| recording.find(kpi).ok()).collect();
            let usual = || likeliest_kpi(&recording, &KpiRules::default(), Role::Latency);
            let kpi = used.first().map(|series| series.name()).or_else(usual).unwrap_or_default();
            annotations.fault = self.marked_fault_ui(ui, &recording, kpi, wake).or(self.typed_fault_ui(ui, &recording));
            annotations.units = used.into_iter().filter_map(|series| unit_ui(ui, series)).collect();
            ui.checkbox(&mut self.is_logged_on_change, "KPIs are only logged when they change, so a silence is no gap");
            self.failure.as_ref().inspect(|failure| error(ui, failure));
        });
        warnings(ui, &sheet.notes);
        if annotations == Annotations::default() {
            return false;
        }
        self.failure = sheet.annotate(&annotations).err();
        if self.failure.is_none() {
            (self.ends, self.view) = Default::default();
        }
        self.failure.is_none()
    }

    fn marked_fault_ui(&mut self, ui: &mut Ui, recording: &Arc<Recording>, kpi: &str, wake: &Wake) -> Option<Interval> {
        let (plotted, name) = (recording.clone(), kpi.to_owned());
        self.chart.update(wake, (name.clone(), fault_of(recording)), move || {
            let axis = TimeAxis::of(&plotted);
            Ok(Chart::of_kpi(&plotted, &name, axis.origin).map(|chart| (axis, chart)))
        });
        let all = recording.extent()?;
        prose(
            ui,
            caption(format!(
                "Drag across the fault, or type its ends. The data runs from {} to {}.",
                all.start, all.end
            )),
        );
        let (axis, chart) = self.chart.result()?.as_ref().ok()?.as_ref()?;
        let marked = self.view.mark(ui, "Mark the fault", axis, |ui, stack| _ = stack.chart_ui(ui, chart, 48.0))?;
        let sampled = |x| Some(chart.traces.first()?.nearest(x)?.0);
        let [from, to] = [marked.from, marked.to].map(|x| sampled(x).unwrap_or(x));
        Some(Span { from, to }.interval(axis.origin))
    }

    fn typed_fault_ui(&mut self, ui: &mut Ui, recording: &Recording) -> Option<Interval> {
        let present =
            || fault_of(recording).map(|it| [it.start, it.end].map(|end| end.to_string())).unwrap_or_default();
        let [start, end] = self.ends.get_or_insert_with(present);
        let row = ui.horizontal_wrapped(|ui| {
            let from = text_field(ui, "Start of the fault", "from", start, 170.0);
            let to = text_field(ui, "End of the fault", "to", end, 170.0);
            let is_entered = (from | to).lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            button(ui, Icon::Zap, "Set the fault").clicked() || is_entered
        });
        let fault = row.inner.then(|| Interval::parse(start, end))?;
        fault.inspect_err(|failure| self.failure = Some(failure.to_string())).ok()
    }
}

/// Returns the KPI with its unit, if the user chose another.
fn unit_ui(ui: &mut Ui, series: &Series) -> Option<(String, Unit)> {
    let (name, mut unit) = (series.name(), series.unit());
    let units = Unit::ALL.map(|unit| (Some(unit), unit.label()));
    let options = unit.is_none().then_some((None, "an unknown unit")).into_iter().chain(units);
    let row = ui.horizontal(|ui| {
        ui.label(format!("{name} is in"));
        choice(ui, &format!("What {name} is measured in"), &mut unit, options)
    });
    unit.filter(|_| row.inner).map(|unit| (name.to_owned(), unit))
}
