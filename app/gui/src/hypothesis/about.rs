//! What a table cannot say of itself: when the fault held, when all was normal, and what its KPIs are measured in.

use std::sync::Arc;

use egui::{CollapsingHeader, Key, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::Role;
use shakedown_workbench::draft::likeliest_kpi;
use shakedown_workbench::hypothesis::Claim;
use shakedown_workbench::plot::{Chart, Span, TimeAxis};
use shakedown_workbench::signals::{Event, Interval, Recording, Series, Unit, text};
use shakedown_workbench::{Annotations, Latest, Sheet, Wake};

use crate::plot::View;
use crate::widgets::{button, choice, error, text_field, warning, warnings};

type Plotted = (TimeAxis, Chart);

#[derive(Default)]
pub struct AboutData {
    /// The fault's ends as they are typed; `None` until they are first shown.
    ends: Option<[String; 2]>,
    /// Whether it is the normal time that is being marked, and not the fault.
    is_marking_normal: bool,
    failure: Option<String>,
    was_blank: bool,
    /// The KPI to mark on, if the user chose one.
    kpi: Option<String>,
    chart: Latest<(String, Vec<Event>), Option<Plotted>>,
    view: View,
}

fn fault_of(recording: &Recording) -> Option<Interval> {
    recording.faults().next().map(|fault| fault.interval)
}

impl AboutData {
    /// `claim`, or else the `sought` KPI, tells what is of interest. Returns whether `sheet` changed.
    pub fn ui(&mut self, ui: &mut Ui, sheet: &mut Sheet, claim: &str, sought: Option<&str>, wake: &Wake) -> bool {
        let recording = sheet.recording.clone();
        let samples = recording.series.iter().map(|series| series.values().len()).max().unwrap_or(0);
        let (kpis, samples) = (text::count(recording.series.len(), "KPI"), text::count(samples, "sample"));
        let verb = if fault_of(&recording).is_some() { "Change" } else { "Set" };
        let (mut annotations, mut is_changed) = (Annotations::default(), false);
        let header = CollapsingHeader::new(format!("{kpis}, {samples}. {verb} the fault and units"));
        let header = header.default_open(claim.is_empty() && fault_of(&recording).is_none());
        // It makes room when a whole hypothesis appears, but does not pull the text away from under a first keystroke.
        let gives_way = std::mem::replace(&mut self.was_blank, claim.is_empty()) && claim.len() > 8;
        header.open(gives_way.then_some(false)).id_salt(("about", &sheet.name)).show(ui, |ui| {
            let claim = Claim::parse(claim).ok();
            let named = claim.iter().flat_map(|claim| claim.formula().kpis());
            let used: Vec<&Series> = named.filter_map(|kpi| recording.find(kpi).ok()).collect();
            let usual = || likeliest_kpi(&recording, &sheet.about.rules, Role::Latency);
            let chosen = self.kpi.clone();
            let kpi = chosen
                .as_deref()
                .or(used.first().map(|series| series.name()))
                .or(sought)
                .or_else(usual)
                .unwrap_or_default();
            let marked = self.marked_ui(ui, &recording, kpi, wake).or(self.typed_ui(ui, &recording));
            *if self.is_marking_normal { &mut annotations.normal } else { &mut annotations.fault } = marked;
            annotations.units = used.into_iter().filter_map(|series| unit_ui(ui, series)).collect();
            let words = "KPIs are only logged when they change, so a silence is no gap";
            is_changed =
                sheet.about.step.is_none() && ui.checkbox(&mut sheet.about.is_logged_on_change, words).changed();
            self.failure.as_ref().inspect(|failure| error(ui, failure));
        });
        if !sheet.about.empty.is_empty() {
            warning(
                ui,
                &format!("Nothing was found for {}, so no hypothesis holds.", text::list(&sheet.about.empty, 4)),
            );
            if ui.button("Judge what was found").clicked() {
                (sheet.about.empty, is_changed) = (Vec::new(), true);
            }
        }
        warnings(ui, &sheet.about.notes);
        if annotations == Annotations::default() {
            return is_changed;
        }
        self.failure = sheet.annotate(&annotations).err();
        if self.failure.is_none() {
            (self.ends, self.view) = Default::default();
        }
        self.failure.is_none()
    }

    fn marked_ui(&mut self, ui: &mut Ui, recording: &Arc<Recording>, kpi: &str, wake: &Wake) -> Option<Interval> {
        let (plotted, name) = (recording.clone(), kpi.to_owned());
        self.chart.update(wake, (name.clone(), recording.events.clone()), move || {
            let axis = TimeAxis::of(&plotted);
            Ok(Chart::of_kpi(&plotted, &name, axis.origin).map(|chart| (axis, chart)))
        });
        ui.horizontal(|ui| {
            ui.label("Drag across");
            let fault = ui.selectable_value(&mut self.is_marking_normal, false, "the fault");
            if (fault | ui.selectable_value(&mut self.is_marking_normal, true, "a normal time")).changed() {
                self.ends = None;
            }
            ui.label("in");
            let mut shown = kpi;
            if choice(ui, "KPI to mark on", &mut shown, recording.series.iter().map(|it| (it.name(), it.name()))) {
                self.kpi = Some(shown.to_owned());
                ui.request_repaint();
            }
        });
        let (axis, chart) = self.chart.result()?.as_ref().ok()?.as_ref()?;
        let marked = self.view.mark(ui, "Plot to mark on", axis, |ui, stack| _ = stack.chart_ui(ui, chart, 72.0))?;
        let sampled = |x| Some(chart.traces.first()?.nearest(x)?.0);
        let [from, to] = [marked.from, marked.to].map(|x| sampled(x).unwrap_or(x));
        Some(Span { from, to }.interval(axis.origin))
    }

    fn typed_ui(&mut self, ui: &mut Ui, recording: &Recording) -> Option<Interval> {
        let (what, marked) =
            if self.is_marking_normal { ("normal time", recording.normal()) } else { ("fault", fault_of(recording)) };
        let spelt = |interval: Option<Interval>| {
            interval.map(|it| [it.start, it.end].map(|end| end.to_string())).unwrap_or_default()
        };
        let ([first, last], present) = (spelt(recording.extent()), || spelt(marked));
        let [start, end] = self.ends.get_or_insert_with(present);
        let row = ui.horizontal_wrapped(|ui| {
            let from = text_field(ui, &format!("Start of the {what}"), &first, start, 170.0);
            let to = text_field(ui, &format!("End of the {what}"), &last, end, 170.0);
            let is_entered = (from | to).lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            button(ui, Icon::Zap, &format!("Set the {what}")).clicked() || is_entered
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
