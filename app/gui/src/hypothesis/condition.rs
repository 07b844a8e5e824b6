//! One slot of the form: a KPI and its test, an event of the run, or any formula.

use egui::{Button, Popup, PopupCloseBehavior, RichText, Ui};
use lucide_icons::Icon;
use shakedown_workbench::draft::{Condition, Level, Measure, Test, starting_level};
use shakedown_workbench::hypothesis::{Comparison, Function, RunEvent, Trend};
use shakedown_workbench::signals::{Recording, Series};

use crate::theme::{self, Palette};
use crate::widgets::{choice, duration_field, icon, number_field, search_ui, text_field, well};

const EVENTS: [(RunEvent, &str); 3] = [
    (RunEvent::FaultStarts, "the fault starts"),
    (RunEvent::FaultEnds, "the fault ends"),
    (RunEvent::FaultActive, "the fault is active"),
];
const TYPED: &str = "a formula";

/// What is asked of a KPI, without the numbers.
#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Compare(Comparison),
    Trend(Trend),
    IsTrue,
}

const VERBS: [(Verb, &str); 11] = [
    (Verb::Compare(Comparison::Above), "is above"),
    (Verb::Compare(Comparison::AtLeast), "is at least"),
    (Verb::Compare(Comparison::Below), "is below"),
    (Verb::Compare(Comparison::AtMost), "is at most"),
    (Verb::Compare(Comparison::Equal), "equals"),
    (Verb::Compare(Comparison::Unequal), "differs from"),
    (Verb::Trend(Trend::Rises), "rises"),
    (Verb::Trend(Trend::RisesOrStays), "rises or stays"),
    (Verb::Trend(Trend::Falls), "falls"),
    (Verb::Trend(Trend::FallsOrStays), "falls or stays"),
    (Verb::IsTrue, "is not zero"),
];

/// `name` tells its controls apart from those of the other slots.
pub fn ui(ui: &mut Ui, name: &str, condition: &mut Condition, recording: &Recording) {
    let border = if condition.is_filled() { Palette::of(ui).panel } else { Palette::of(ui).fault };
    well(ui).inner_margin(6).stroke((1.5, border)).show(ui, |ui| {
        ui.take_available_width();
        ui.spacing_mut().item_spacing.x = 6.0;
        ui.horizontal(|ui| {
            let room = if matches!(condition, Condition::Kpi(_, Test::Compare(..))) { 104.0 } else { 0.0 };
            subject_ui(ui, name, condition, recording, ui.available_width() - room);
            if let Condition::Kpi(_, Test::Compare(measure, ..)) = condition {
                measure_ui(ui, name, measure);
            }
        });
        match condition {
            Condition::Kpi(kpi, test) if !kpi.is_empty() => test_ui(ui, name, kpi, test, recording),
            Condition::Typed(text) => {
                drop(text_field(ui, &format!("Formula of {name}"), "a / b > 2", text, f32::INFINITY))
            }
            _ => {}
        }
    });
}

fn subject_ui(ui: &mut Ui, name: &str, condition: &mut Condition, recording: &Recording, width: f32) {
    let shown = match &*condition {
        Condition::Kpi(kpi, _) if kpi.is_empty() => RichText::new("Choose a KPI…").color(Palette::of(ui).fault),
        Condition::Kpi(kpi, _) => kpi.into(),
        Condition::Event(event) => EVENTS.iter().find(|(it, _)| it == event).map_or("", |(_, words)| words).into(),
        Condition::Typed(_) => TYPED.into(),
    };
    let button = Button::new(shown).right_text(icon(Icon::Search)).truncate();
    let response = ui.add_sized([width, theme::ROW], button).accessible_name(format!("Subject of {name}"));
    let popup = Popup::from_toggle_button_response(&response).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    popup.gap(4.0).show(|ui| {
        ui.set_width(320.0);
        let kpis =
            recording.series.iter().map(|kpi| (kpi.name(), kpi.unit().map_or("", |unit| unit.label()).to_owned()));
        let others = EVENTS.iter().map(|(_, words)| (*words, "event".to_owned())).chain([(TYPED, "typed".to_owned())]);
        let options: Vec<_> = others.chain(kpis).collect();
        if let Some(chosen) = search_ui(ui, "Search KPIs", &options) {
            *condition = match EVENTS.get(chosen) {
                Some((event, _)) => Condition::Event(*event),
                None if chosen > EVENTS.len() => condition.with_kpi(options[chosen].0, recording),
                None => Condition::Typed(if condition.is_filled() { condition.to_string() } else { String::new() }),
            };
            ui.close();
        }
    });
}

fn measure_ui(ui: &mut Ui, name: &str, measure: &mut Measure) {
    let (window, rank) = match *measure {
        Some(Function::Mean(window) | Function::Rate(window)) => (window, 95.0),
        Some(Function::Percentile(rank, window)) => (window, rank),
        _ => (Condition::WINDOW, 95.0),
    };
    let measures = [
        (None, "value"),
        (Some(Function::Mean(window)), "mean"),
        (Some(Function::Percentile(rank, window)), "percentile"),
        (Some(Function::Rate(window)), "rate"),
    ];
    ui.spacing_mut().combo_width = ui.available_width();
    choice(ui, &format!("Measure of {name}"), measure, measures);
}

fn test_ui(ui: &mut Ui, name: &str, kpi: &str, test: &mut Test, recording: &Recording) {
    if let Test::Compare(Some(function), ..) = test {
        ui.horizontal_wrapped(|ui| {
            if let Function::Percentile(rank, _) = function {
                number_field(ui, &format!("Percentile of {name}"), rank);
            }
            if let Function::Mean(window) | Function::Rate(window) | Function::Percentile(_, window) = function {
                ui.label("over the last");
                duration_field(ui, &format!("Window of {name}"), window);
            }
        });
    }
    ui.horizontal_wrapped(|ui| {
        let mut verb = match test {
            Test::Compare(_, comparison, _) => Verb::Compare(*comparison),
            Test::Trend(trend) => Verb::Trend(*trend),
            Test::IsTrue => Verb::IsTrue,
        };
        if choice(ui, &format!("Test of {name}"), &mut verb, VERBS) {
            *test = match (verb, test.clone()) {
                (Verb::Compare(comparison), Test::Compare(measure, _, level)) => {
                    Test::Compare(measure, comparison, level)
                }
                (Verb::Compare(comparison), _) => {
                    Test::Compare(None, comparison, starting_level(recording, kpi, comparison))
                }
                (Verb::Trend(trend), _) => Test::Trend(trend),
                (Verb::IsTrue, _) => Test::IsTrue,
            };
        }
        if let Test::Compare(_, _, level) = test {
            let (Level::Fixed(number, _) | Level::TimesNormal(number)) = level;
            number_field(ui, &format!("Level of {name}"), number);
            let options = level.alternatives(recording.find(kpi).ok().and_then(Series::unit));
            choice(ui, &format!("Unit of {name}"), level, options);
        }
    });
}
