//! The verification timeline: a verdict, its violations in words, and the plots that show them.

use egui::{Align2, Rect, Ui, pos2, vec2};
use lucide_icons::Icon;
use shakedown_workbench::hypothesis::Explanation;
use shakedown_workbench::plot::{Span, Timeline};
use shakedown_workbench::signals::text;

use super::{Stack, View, small};
use crate::widgets::{badge, bar, caption, icon_button, prose, section, warnings};

/// The view of one timeline.
#[derive(Default)]
pub struct TimelinePlot {
    view: View,
    /// The violation that is explained, by its position.
    chosen: Option<(usize, Explanation)>,
}

impl TimelinePlot {
    /// To be called when the timeline is another, whose violations are others.
    pub fn forget_violation(&mut self) {
        self.chosen = None;
    }

    /// The measured KPIs alone, without a verdict.
    pub fn charts_ui(&mut self, ui: &mut Ui, timeline: &Timeline, height: f32) {
        self.view.show(ui, "Measured KPIs", &timeline.axis, |ui, stack| {
            timeline.charts.iter().for_each(|chart| _ = stack.chart_ui(ui, chart, height));
        });
    }

    /// With `is_tunable`, thresholds can be dragged, which returns the hypothesis with the new one.
    pub fn ui(&mut self, ui: &mut Ui, timeline: &Timeline, height: f32, is_tunable: bool) -> Option<String> {
        let (verification, mut wanted, mut tuned) = (&timeline.verification, self.head_ui(ui, timeline), None);
        let words = self.chosen.as_ref().map_or(&verification.reason, |(_, explanation)| &explanation.text);
        // Below the plots, words that change with each step of a drag cannot move the plot under the pointer.
        if !is_tunable {
            prose(ui, words);
        }
        let explanation = self.chosen.as_ref().map(|(_, explanation)| explanation);
        self.view.show(ui, "Verification timeline", &timeline.axis, |ui, stack| {
            wanted = stack.strip_ui(ui, &timeline.strip).and_then(|x| timeline.violation_near(x)).or(wanted);
            for (position, chart) in timeline.charts.iter().enumerate() {
                let (canvas, moved) = match is_tunable {
                    true => stack.tunable_chart_ui(ui, chart, height),
                    false => (stack.chart_ui(ui, chart, height), None),
                };
                tuned = moved.and_then(|(at, level)| timeline.with_threshold(position, at, level)).or(tuned.take());
                explanation.inspect(|explanation| mark(ui, stack, canvas.rect, explanation));
            }
            if is_tunable {
                stack.axis_ui(ui);
                ui.add_space(4.0);
                prose(ui, words);
            }
            ui.add_space(8.0);
            ui.label(caption("Each part, with a solid bar where it is true"));
            for lane in &timeline.lanes {
                stack.lane_ui(ui, lane, explanation.is_some_and(|explanation| explanation.culprit == lane.label));
            }
        });
        warnings(ui, &verification.warnings);
        if let Some(position) = wanted {
            let explanation = verification.explain(&verification.violations[position]);
            self.view.span = Some(timeline.view_of(&explanation));
            self.chosen = Some((position, explanation));
        }
        tuned
    }

    /// Returns the violation that the user stepped to.
    fn head_ui(&mut self, ui: &mut Ui, timeline: &Timeline) -> Option<usize> {
        let verification = &timeline.verification;
        let (count, chosen, mut wanted) = (verification.violations.len(), self.chosen.as_ref().map(|it| it.0), None);
        let verdict = |ui: &mut Ui| {
            badge(ui, verification.verdict.into(), section(text::capitalised(verification.verdict.word())));
            if verification.is_untested {
                ui.weak("but never put to the test");
            }
        };
        bar(ui, verdict, |ui| {
            self.view.buttons_ui(ui, "timeline", &timeline.axis);
            if count > 0 {
                if icon_button(ui, Icon::ChevronRight, "Next violation").clicked() {
                    wanted = Some(chosen.map_or(0, |at| (at + 1) % count));
                }
                let all = text::count(count, "violation");
                ui.label(caption(chosen.map_or(all.clone(), |at| format!("{} of {all}", at + 1))));
                if icon_button(ui, Icon::ChevronLeft, "Previous violation").clicked() {
                    wanted = Some((chosen.unwrap_or(0) + count - 1) % count);
                }
            }
        });
        wanted
    }
}

/// Shades the moments that `explanation` speaks of, and marks its deadline.
fn mark(ui: &Ui, stack: &Stack, rect: Rect, explanation: &Explanation) {
    let (painter, colour, origin) = (ui.painter_at(rect), stack.palette.bad, stack.axis.origin);
    let focus = Rect::from_x_y_ranges(stack.range(Span::of(explanation.focus, origin)).expand(1.0), rect.y_range());
    painter.rect_filled(focus, 0, colour.gamma_multiply(0.1));
    if let Some(deadline) = explanation.deadline {
        let x = stack.x(deadline.seconds_since(origin));
        painter.vline(x, rect.y_range(), (1.5, colour));
        painter.text(pos2(x, rect.top()) + vec2(4.0, 1.0), Align2::LEFT_TOP, "due", small(), colour);
    }
}
