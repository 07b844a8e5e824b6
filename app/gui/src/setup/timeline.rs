//! One run as a row of stretches, whose ends and reconfigurations can be dragged.

use std::time::Duration;

use egui::{Align2, CursorIcon, FontId, Pos2, Rect, Role, Sense, StrokeKind, Ui, WidgetInfo, pos2, vec2};
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::setup::{Part, Stretch};
use shakedown_workbench::signals::duration;

use crate::theme::{self, Palette};

/// The heights of the stretches, of the times below them, and of a reconfiguration's row.
const BAND: f32 = 52.0;
const AXIS: f32 = 22.0;
const LANE: f32 = 26.0;
/// The share of the width that a run takes, which leaves room to drag its end.
const FILLED: f32 = 0.88;

/// Where times lie.
#[derive(Clone, Copy)]
struct Ruler {
    zero: f32,
    points_a_second: f32,
}

impl Ruler {
    fn x(self, seconds: f64) -> f32 {
        self.zero + seconds as f32 * self.points_a_second
    }
}

#[derive(Default)]
pub struct Timeline {
    /// The ruler holds still during a drag, which counts from the time that the part had when it began.
    drag: Option<(Ruler, f64)>,
}

impl Timeline {
    pub fn ui(&mut self, ui: &mut Ui, experiment: &mut Experiment, slot: Option<usize>) {
        let stretches = Stretch::all(experiment, slot);
        let lanes = stretches.iter().filter(|it| matches!(it.part, Part::Change(_))).count();
        let (room, _) =
            ui.allocate_exact_size(vec2(ui.available_width(), BAND + AXIS + lanes as f32 * LANE), Sense::hover());
        let (start, end) = (stretches[0].start, stretches.iter().map(|it| it.end).fold(1.0, f64::max));
        let points_a_second = room.width() * FILLED / (end - start) as f32;
        let fitted =
            Ruler { zero: room.left() + room.width() * 0.05 - start as f32 * points_a_second, points_a_second };
        self.drag.take_if(|_| ui.dragged_id().is_none());
        let ruler = self.drag.map_or(fitted, |(ruler, _)| ruler);
        let (mut lane, mut grips, mut last_tick) = (room.top() + BAND + AXIS - LANE / 2.0, Vec::new(), f32::MIN);
        for stretch in &stretches {
            let grip = if let Part::Change(_) = stretch.part {
                lane += LANE;
                change_ui(ui, room, stretch, pos2(ruler.x(stretch.end), lane))
            } else {
                // However short a stretch is, its handle does not hide the one before it.
                let grip = band_ui(ui, room, stretch, ruler, &mut last_tick);
                pos2(grips.last().map_or(grip.x, |earlier: &Pos2| grip.x.max(earlier.x + 12.0)), grip.y)
            };
            grips.push(grip);
        }
        for (stretch, grip) in stretches.iter().zip(grips) {
            self.grip_ui(ui, experiment, stretch, grip, ruler);
        }
    }

    fn grip_ui(&mut self, ui: &Ui, experiment: &mut Experiment, stretch: &Stretch, at: Pos2, ruler: Ruler) {
        let (palette, part) = (Palette::of(ui), stretch.part);
        let grip = Rect::from_center_size(at, vec2(8.0, 20.0));
        let response = ui.interact(grip.expand(4.0), ui.make_persistent_id(part), Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, format!("Handle of: {}", stretch.name)));
        let response = response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        let fill = if response.hovered() || response.dragged() { palette.accent } else { palette.content };
        ui.painter().rect(grip, 3, fill, (1.5, palette.accent), StrokeKind::Inside);
        let (from, to) = ui.input(|input| (input.pointer.press_origin(), input.pointer.latest_pos()));
        if let Some((from, to)) = from.zip(to).filter(|(from, to)| response.dragged() && from != to) {
            let (_, seconds) = *self.drag.get_or_insert((ruler, part.time(experiment).as_secs_f64()));
            let moved = f64::from((to.x - from.x) / ruler.points_a_second);
            // The warm-up is held by its start, as time counts from its end.
            part.set(experiment, if part == Part::WarmUp { seconds - moved } else { seconds + moved });
        }
    }
}

fn seconds_text(seconds: f64) -> String {
    duration::format(Duration::try_from_secs_f64((seconds * 1e3).round() / 1e3).unwrap_or_default())
}

/// Returns the place of its handle.
fn band_ui(ui: &Ui, room: Rect, stretch: &Stretch, ruler: Ruler, last_tick: &mut f32) -> Pos2 {
    let (palette, painter) = (Palette::of(ui), ui.painter_at(room));
    let band = Rect::from_x_y_ranges(ruler.x(stretch.start)..=ruler.x(stretch.end), room.top()..=room.top() + BAND);
    let (fill, ink) = match stretch.part {
        Part::WarmUp => (palette.panel, palette.secondary),
        Part::Fault(_) => (palette.fault.gamma_multiply(0.2), palette.text),
        _ => (palette.selection, palette.text),
    };
    painter.rect(band, 0, fill, (1.0, palette.rule), StrokeKind::Middle);
    let length = seconds_text(stretch.end - stretch.start);
    for (words, font, down) in [(&stretch.name, theme::semibold(12.0), -9.0), (&length, FontId::monospace(12.0), 9.0)] {
        let words = painter.layout_no_wrap(words.clone(), font, ink);
        if words.size().x + 14.0 < band.width() {
            painter.galley(band.center() + vec2(0.0, down) - words.size() / 2.0, words, ink);
        }
    }
    if band.right() - *last_tick > 40.0 {
        let at = band.right_bottom() + vec2(0.0, 4.0);
        painter.text(at, Align2::CENTER_TOP, seconds_text(stretch.end), FontId::monospace(11.0), palette.secondary);
        *last_tick = band.right();
    }
    if stretch.part == Part::WarmUp { band.left_center() } else { band.right_center() }
}

fn change_ui(ui: &Ui, room: Rect, stretch: &Stretch, at: Pos2) -> Pos2 {
    let (palette, painter) = (Palette::of(ui), ui.painter_at(room));
    painter.extend(egui::Shape::dashed_line(
        &[pos2(at.x, room.top() + BAND - 8.0), at],
        (1.0, palette.accent),
        3.0,
        3.0,
    ));
    let (align, aside) =
        if at.x < room.center().x { (Align2::LEFT_CENTER, 10.0) } else { (Align2::RIGHT_CENTER, -10.0) };
    let words = format!("{} at {}", stretch.name, seconds_text(stretch.end));
    painter.text(at + vec2(aside, 0.0), align, words, FontId::proportional(12.0), palette.text);
    at
}
