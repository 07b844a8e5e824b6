//! What a table cannot say of itself: when the fault held, and what its KPIs are measured in.

use egui::{CollapsingHeader, Key, Ui};
use lucide_icons::Icon;
use shakedown_workbench::hypothesis::{Claim, Sampling};
use shakedown_workbench::signals::{Interval, Unit, text};
use shakedown_workbench::{Annotations, Sheet};

use crate::widgets::{button, caption, choice, error, prose, text_field, warnings};

#[derive(Default)]
pub struct AboutData {
    /// The fault's ends as they are typed; `None` until they are first shown.
    ends: Option<[String; 2]>,
    is_logged_on_change: bool,
    failure: Option<String>,
}

impl AboutData {
    pub fn sampling(&self) -> Sampling {
        if self.is_logged_on_change { Sampling::OnChange } else { Sampling::Measured }
    }

    /// `claim` tells whose units are of interest. Returns whether `sheet` changed.
    pub fn ui(&mut self, ui: &mut Ui, sheet: &mut Sheet, claim: &str) -> bool {
        let recording = sheet.recording.clone();
        let fault = recording.faults().next().map(|fault| fault.interval);
        let samples = recording.series.iter().map(|series| series.values().len()).max().unwrap_or(0);
        let (kpis, samples) = (text::count(recording.series.len(), "KPI"), text::count(samples, "sample"));
        let title =
            format!("{kpis}, {samples}. {} the fault and units", if fault.is_some() { "Change" } else { "Set" });
        let mut annotations = Annotations::default();
        CollapsingHeader::new(title).id_salt("about").show(ui, |ui| {
            let [start, end] = self.ends.get_or_insert_with(|| {
                fault.map(|it| [it.start, it.end].map(|end| end.to_string())).unwrap_or_default()
            });
            ui.horizontal_wrapped(|ui| {
                ui.label("Fault");
                let from = text_field(ui, "Start of the fault", "from", start, 170.0);
                let to = text_field(ui, "End of the fault", "to", end, 170.0);
                let is_entered = (from | to).lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                if button(ui, Icon::Zap, "Set the fault").clicked() || is_entered {
                    let fault = Interval::parse(start, end);
                    (self.failure, annotations.fault) = (fault.as_ref().err().map(ToString::to_string), fault.ok());
                }
            });
            recording
                .extent()
                .inspect(|all| drop(prose(ui, caption(format!("The data runs from {} to {}.", all.start, all.end)))));
            let claim = Claim::parse(claim).ok();
            for series in
                claim.iter().flat_map(|claim| claim.formula().kpis()).filter_map(|kpi| recording.find(kpi).ok())
            {
                let (name, mut unit) = (series.name(), series.unit());
                let units = Unit::ALL.map(|unit| (Some(unit), unit.label()));
                let options = unit.is_none().then_some((None, "an unknown unit")).into_iter().chain(units);
                ui.horizontal(|ui| {
                    ui.label(format!("{name} is in"));
                    if choice(ui, &format!("What {name} is measured in"), &mut unit, options) {
                        annotations.units.extend(unit.map(|unit| (name.to_owned(), unit)));
                    }
                });
            }
            ui.checkbox(&mut self.is_logged_on_change, "KPIs are only logged when they change, so a silence is no gap");
            self.failure.as_ref().inspect(|failure| error(ui, failure));
        });
        warnings(ui, &sheet.notes);
        if annotations == Annotations::default() {
            return false;
        }
        self.failure = sheet.annotate(&annotations).err();
        self.failure.is_none()
    }
}
